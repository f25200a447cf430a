// What the registers say about a page fault, in a signal's handler.
#pragma once

#include <ucontext.h>

#include <cstdint>

namespace cuguard::arch {

inline std::uintptr_t faulting_instruction(const ucontext_t& context) {
  return context.uc_mcontext.gregs[REG_RIP];
}

inline bool is_write_fault(const ucontext_t& context) {
  constexpr greg_t kWriteBit = 2;
  return (context.uc_mcontext.gregs[REG_ERR] & kWriteBit) != 0;
}

// `top` is the end of the other stack, and a multiple of 16.
void call_on_stack(void* argument, void (*function)(void*), void* top) asm("cuguard_call_on_stack");

}  // namespace cuguard::arch
