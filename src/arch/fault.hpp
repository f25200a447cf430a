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

}  // namespace cuguard::arch
