// The one way into cuguard and the one way on to CUDA, for functions of any signature.
//
// Every intercepted call reaches cuguard_enter (entry.S) with its binding in r11. That jumps to
// cuguard_dispatch, whose parameters are all the argument registers, and which saves them in a
// Frame. cuguard_forward later loads them again and jumps to the real function. Both follow the
// System V x86-64 calling convention. Neither keeps a frame of its own: the driver's calls go so
// deep that every return on the way back is mispredicted.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>

#include "arch/return_slot.hpp"

namespace cuguard::arch {

inline constexpr std::size_t kRegisterWords = 6;
inline constexpr std::size_t kFloatRegisters = 7;  // The eighth carries the binding.

inline constexpr std::size_t kUsualStackWords = 6;
inline constexpr std::size_t kMostStackWords = 40;

struct Frame {
  std::array<std::uint64_t, kRegisterWords> registers;
  std::array<double, kFloatRegisters> floats;
  std::uint64_t* stack;  // The first argument on the stack.

  [[nodiscard]] ReturnSlot return_slot() const { return slot_below(stack); }

  // Slots number the argument registers, then the words on the stack.
  std::uint64_t* slot(std::size_t index) {
    return index < kRegisterWords ? &registers[index] : stack + (index - kRegisterWords);
  }
};

// Entry points for bindings that are made at run time: thunk i enters with binding i.
inline constexpr std::size_t kThunks = 8192;
inline constexpr std::size_t kThunkBytes = 16;
inline constexpr std::size_t kBindingBytes = 24;  // Each of the array cuguard_thunk_bindings.
static_assert(offsetof(Frame, floats) == 48, "entry.S depends on this layout");

extern "C" {
void cuguard_enter();
void cuguard_thunks();
}

inline void* thunk(std::size_t index) {
  return reinterpret_cast<char*>(&cuguard_thunks) + index * kThunkBytes;
}

// One routine, under a name for each type. The first has no use for its other four registers.
using Word = std::uint64_t;
int forward_to(void* real, const Frame* frame, Word, Word, Word, Word,  //
               Word, Word, Word, Word, Word, Word) asm("cuguard_forward");
int forward_to(void* real, const Frame* frame,
               std::array<Word, kMostStackWords> stack) asm("cuguard_forward_most");

[[gnu::noinline]] inline int forward_many(void* real, const Frame& frame, std::size_t stack_words) {
  std::array<Word, kMostStackWords> words{};
  std::copy_n(frame.stack, stack_words, words.begin());
  return forward_to(real, &frame, words);
}

// It reads no word more than the function takes: its caller may be at the very top of a stack.
[[gnu::always_inline]] inline int forward(void* real, const Frame& frame, std::size_t stack_words) {
  if (stack_words > kUsualStackWords) return forward_many(real, frame, stack_words);
  // One by one: an array would be copied in wider loads, which stall behind its stores.
  const auto word = [&](std::size_t nth) {
    return frame.return_slot()[std::min(nth, stack_words)];
  };
  return forward_to(real, &frame, 0, 0, 0, 0, word(1), word(2), word(3), word(4), word(5), word(6));
}

}  // namespace cuguard::arch

// Defines the routine that every call enters, as a call of `int handle(const void* binding,
// Frame&)`.
#define CUGUARD_DISPATCH_TO(handle)                                                                \
  extern "C" int cuguard_dispatch(std::uint64_t rdi, std::uint64_t rsi, std::uint64_t rdx,         \
                                  std::uint64_t rcx, std::uint64_t r8, std::uint64_t r9,           \
                                  double xmm0, double xmm1, double xmm2, double xmm3, double xmm4, \
                                  double xmm5, double xmm6, double binding) {                      \
    cuguard::arch::Frame frame{{rdi, rsi, rdx, rcx, r8, r9},                                       \
                               {xmm0, xmm1, xmm2, xmm3, xmm4, xmm5, xmm6},                         \
                               static_cast<std::uint64_t*>(__builtin_dwarf_cfa())};                \
    return handle(std::bit_cast<const void*>(binding), frame);                                     \
  }
