// The one way into cuguard and the one way on to CUDA, for functions of any signature.
//
// Every intercepted call reaches cuguard_enter (entry.S) with a Binding in r11. That jumps to
// cuguard_dispatch, whose parameters are all the argument registers, and which saves them in a
// Frame. cuguard_forward later loads them again and jumps to the real function. Both follow the
// System V x86-64 calling convention. Neither keeps a frame of its own: the driver's calls go so
// deep that every return on the way back is mispredicted.
#pragma once

#include <array>
#include <cstddef>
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
inline constexpr std::size_t kFloatRegisters = 7;  // The eighth carries the Binding.

// The arguments on the stack, as a value that is passed in the same place.
template <std::size_t kCount>
using StackWords = std::array<std::uint64_t, kCount>;
inline constexpr std::size_t kUsualStackWords = 6;
inline constexpr std::size_t kMostStackWords = 40;

struct Frame {
  std::array<std::uint64_t, kRegisterWords> registers;
  std::array<double, kFloatRegisters> floats;
  std::uint64_t* stack;  // The first argument on the stack. The return address is just below.

  // Slots number the argument registers, then the words on the stack.
  std::uint64_t* slot(std::size_t index) {
    return index < kRegisterWords ? &registers[index] : stack + (index - kRegisterWords);
  }
};

// Entry points for bindings that are made at run time: thunk i enters with binding i.
inline constexpr std::size_t kThunks = 8192;
inline constexpr std::size_t kThunkBytes = 16;
static_assert(sizeof(Binding) == 24 && offsetof(Frame, floats) == 48,
              "entry.S depends on these layouts");

extern "C" {
void cuguard_enter();
void cuguard_thunks();
extern std::array<Binding, kThunks> cuguard_thunk_bindings;
}

// One routine, under a name for each type.
Status forward_to(void* real, const Frame* frame,
                  StackWords<kUsualStackWords> stack) asm("cuguard_forward");
Status forward_to(void* real, const Frame* frame,
                  StackWords<kMostStackWords> stack) asm("cuguard_forward_most");

}  // namespace cuguard::preload
