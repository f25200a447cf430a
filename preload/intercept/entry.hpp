// The one way into cuguard and the one way on to CUDA, for functions of any signature.
//
// Every intercepted call reaches cuguard_enter (entry.S) with a Binding in r11. That saves the
// argument registers in a Frame and calls cuguard_dispatch. cuguard_forward later makes the real
// call from the Frame. Both follow the System V x86-64 calling convention.
#pragma once

#include <array>
#include <cstdint>

namespace cuguard::preload {

// Every intercepted function returns an enum in which zero is success.
using Status = int;

struct Function;

// A function, and which of its implementations a caller gets.
struct Binding {
  Function* function = nullptr;
  void* real = nullptr;  // Null for an exported symbol, where it depends on the caller.
  bool per_thread_stream = false;
};

inline constexpr std::size_t kRegisterWords = 6;

struct Frame {
  std::array<std::uint64_t, kRegisterWords> registers;
  std::array<std::uint64_t, 8> floats;
  std::uint64_t* stack;  // The first argument on the stack. The return address is just below.

  // Slots number the argument registers, then the words on the stack.
  std::uint64_t* slot(std::size_t index) {
    return index < kRegisterWords ? &registers[index] : stack + (index - kRegisterWords);
  }
};

// Entry points for bindings that are made at run time: thunk i enters with binding i.
inline constexpr std::size_t kThunks = 8192;
inline constexpr std::size_t kThunkBytes = 16;
static_assert(sizeof(Binding) == 24 && sizeof(Frame) == 120, "entry.S depends on these layouts");

extern "C" {
void cuguard_enter();
Status cuguard_dispatch(const Binding* binding, Frame* frame);
Status cuguard_forward(void* real, const Frame* frame, std::size_t stack_words);
void cuguard_thunks();
extern std::array<Binding, kThunks> cuguard_thunk_bindings;
}

}  // namespace cuguard::preload
