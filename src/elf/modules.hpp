// The binaries that are loaded into this process.
#pragma once

#include <atomic>
#include <cstdint>
#include <string>
#include <vector>

#include <elf.h>
#include <span>
#include "os/mutex.hpp"
#include "text/strings.hpp"

namespace cuguard::elf {

// Never freed, so that pointers to one stay valid after its library is closed.
struct Module {
  std::string path;
  std::string build_id;
  std::uintptr_t bias = 0;  // What the loader added to the addresses in the file.
  std::uintptr_t begin = 0;
  std::uintptr_t end = 0;
  std::span<const Elf64_Phdr> segments;  // Only while it is loaded.
  std::size_t thread_data_id = 0;        // Zero if it has no thread-local variables.
  bool is_program = false;
  bool is_vendor = false;
  std::atomic<bool> is_loaded = true;
  mutable std::atomic<bool> is_in_a_stack = false;
  mutable std::atomic<bool> is_examined = false;  // For its imports, and a static CUDA runtime.

  [[nodiscard]] bool contains(std::uintptr_t address) const {
    return begin <= address && address < end;
  }
};

// Null for an address in no module, such as generated code.
const Module* module_at(std::uintptr_t address);
inline const Module* module_at(const void* address) {
  return module_at(reinterpret_cast<std::uintptr_t>(address));
}

// False for a variable.
bool is_code(const void* address);

std::vector<const Module*> loaded_modules();

// Catches up with the loader. Must follow every dlclose.
void refresh_modules();

// It only ever rises. Whatever was learnt about a return address is void when it does.
std::uint32_t unloaded_modules_in_stacks();

// Held shared around whatever walks the loader's list. That takes a lock which glibc leaves held
// in a child, so a fork waits here for the walk to end.
inline constinit SharedMutex<Rank::loader> loader_gate;

void before_fork();
void after_fork(bool in_child);

}  // namespace cuguard::elf
