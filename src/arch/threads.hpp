// A thread's registers and thread-local storage, as x86-64 and glibc lay them out.
#pragma once

#include <sys/user.h>

#include <array>
#include <cerrno>
#include <cstddef>
#include <cstdint>

namespace cuguard::arch {

// A function may keep this much below its stack pointer.
inline constexpr std::uintptr_t kStackRedZone = 128;

// glibc's own data for a thread, with the values of its first keys, starts at the thread pointer.
inline constexpr std::size_t kThreadDescriptorSize = 2304;

// Those that a call preserves, by their DWARF numbers: rbx, rbp, and r12 to r15.
inline constexpr std::array kPreservedRegisters{3, 6, 12, 13, 14, 15};

inline std::uintptr_t thread_pointer() {
  return reinterpret_cast<std::uintptr_t>(__builtin_thread_pointer());
}

// Another thread's instance of a variable of the initial-exec model.
template <class T>
const T& in_thread(std::uintptr_t other, const T& own) {
  return *reinterpret_cast<const T*>(reinterpret_cast<std::uintptr_t>(&own) - thread_pointer() +
                                     other);
}

// Where a thread has the variables of the module with this id. Zero if it has not used them yet.
// `read` gives the word at an address, or zero: the table may be in the middle of growing.
template <class Read>
std::uintptr_t thread_variables(std::uintptr_t thread, std::size_t module, Read read) {
  constexpr std::uintptr_t kEntrySize = 16;
  const std::uintptr_t table = read(thread + 8);
  if (module > read(table - kEntrySize)) return 0;
  const std::uintptr_t start = read(table + module * kEntrySize);
  return start != UINTPTR_MAX ? start : 0;
}

// Whether a signal came while its thread waited in the kernel, by the instruction that the thread
// will go on with, and its register for results.
inline constexpr int kResultRegister = 0;
inline bool was_waiting(std::uintptr_t instruction, std::int64_t result) {
  const auto is_call = [](std::uintptr_t at) {
    const auto* bytes = reinterpret_cast<const unsigned char*>(at);
    return bytes[0] == 0x0f && bytes[1] == 0x05;
  };
  return is_call(result == -EINTR ? instruction - 2 : instruction);
}

// As ptrace gives them.
struct Registers {
  user_regs_struct general;
  user_fpregs_struct vectors;

  [[nodiscard]] std::uintptr_t stack_pointer() const { return general.rsp; }
  [[nodiscard]] std::uintptr_t thread_pointer() const { return general.fs_base; }

  // A stop makes a few calls, such as epoll_wait, fail with EINTR. This asks the kernel to make
  // such a call again unless a handler runs, and returns whether there was one.
  bool restart_interrupted_call() {
    constexpr long long kRestartUnlessHandled = 514;
    if (static_cast<long long>(general.orig_rax) < 0 ||
        static_cast<long long>(general.rax) != -EINTR) {
      return false;
    }
    general.rax = -kRestartUnlessHandled;
    return true;
  }
};

}  // namespace cuguard::arch
