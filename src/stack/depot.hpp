// Captures stacks, and gives each distinct one an id.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <optional>
#include <unordered_map>
#include <vector>

#include "elf/modules.hpp"
#include "model/recorder.hpp"
#include "os/locked.hpp"
#include "stack/python.hpp"
#include "stack/unwind.hpp"

namespace cuguard::stack {

class Depot {
 public:
  Depot(StackRecorder& recorder, FastUnwinder fast, std::optional<Python> python);

  // The calling thread's stack, from the return address in `first` outwards. Zero if the recorder
  // has no room for it.
  StackId capture(ReturnSlot first);

  // The same from a signal handler, starting at the instruction that faulted.
  StackId capture_fault(std::uintptr_t instruction);

  // Return addresses that were taken earlier, on any thread.
  StackId add(std::span<const std::uintptr_t> addresses);

  // Identifies a stack across runs of the same binaries.
  std::uint64_t fingerprint(StackId id);

 private:
  struct Known {
    StackId id = 0;
    std::uint32_t sightings = 0;
  };

  struct Tables {
    boost::unordered_flat_map<std::uint64_t, Known> stacks;  // By hash: at 64 bits none collide.
    std::unordered_map<const elf::Module*, ModuleId> modules;
    std::unordered_map<StackId, std::uint64_t> fingerprints;
  };

  // What is known about an address holds within one.
  [[nodiscard]] std::uint64_t current_generation() const;
  std::optional<Known> find(std::uint64_t hash);
  Known intern(std::span<const std::uintptr_t> addresses, std::uint64_t hash,
               bool is_present = true);
  ModuleId intern(Tables& tables, const elf::Module* module);

  StackRecorder& recorder_;
  const FastUnwinder fast_;
  const std::optional<Python> python_;
  const std::uint64_t instance_;
  Locked<Tables, Rank::stacks> tables_;
};

}  // namespace cuguard::stack
