#include "stack/depot.hpp"

#include "elf/elf_file.hpp"
#include "stack/memo.hpp"
#include "text/hash.hpp"

namespace cuguard::stack {
namespace {

constinit std::atomic<std::uint64_t> instances = 0;

std::uint64_t hash_of(std::span<const std::uintptr_t> addresses, std::uint64_t seed) {
  // Or else a near seed and a near address would cancel out.
  seed = mix(0, seed);
  for (const std::uintptr_t address : addresses) seed = mix(seed, address);
  return seed;
}

// Finding the slots costs as much as fifty unwinds, so only a stack that keeps coming earns it.
bool is_worth_remembering(std::uint32_t sightings) {
  return sightings == 8 || sightings % 256 == 0;
}

}  // namespace

Depot::Depot(StackRecorder& recorder, FastUnwinder fast, std::optional<Python> python)
    : recorder_(recorder), fast_(fast), python_(python), instance_(++instances) {}

StackId Depot::capture(ReturnSlot first) {
  const std::uint64_t python = python_ ? python_->hash() : 0;
  const std::uint64_t generation = current_generation();
  Memo& memo = Memo::of_this_thread(generation);
  if (const Memo::Entry* entry = memo.find(first)) {
    if (python == 0 && entry->id != 0) return entry->id;
    if (const auto known = find(entry->hash ^ python)) return known->id;
  }

  const std::vector<std::uintptr_t> addresses =
      unwind(*first, memo.earns_fast_unwinder() ? fast_ : nullptr);
  const std::uint64_t hash = hash_of(addresses, generation);
  const Known known = intern(addresses, hash ^ python);
  if (is_worth_remembering(known.sightings)) {
    memo.add(find_return_slots(first, addresses), hash, python == 0 ? known.id : 0);
  }
  return known.id;
}

StackId Depot::capture_fault(std::uintptr_t instruction) {
  std::vector<std::uintptr_t> addresses = unwind(instruction, nullptr);
  // Frames are named after the byte before their address, as befits return addresses.
  ++addresses.front();
  return intern(addresses,
                hash_of(addresses, current_generation()) ^ (python_ ? python_->hash() : 0))
      .id;
}

StackId Depot::add(std::span<const std::uintptr_t> addresses) {
  if (addresses.empty()) return 0;
  return intern(addresses, hash_of(addresses, current_generation()), false).id;
}

std::uint64_t Depot::current_generation() const {
  return instance_ << 32 | elf::unloaded_modules_in_stacks();
}

std::uint64_t Depot::fingerprint(StackId id) { return tables_->fingerprints[id]; }

std::optional<Depot::Known> Depot::find(std::uint64_t hash) {
  const auto tables = tables_.lock();
  const auto known = tables->stacks.find(hash);
  if (known == tables->stacks.end()) return std::nullopt;
  ++known->second.sightings;
  return known->second;
}

Depot::Known Depot::intern(std::span<const std::uintptr_t> addresses, std::uint64_t hash,
                           bool is_present) {
  if (const auto known = find(hash)) return *known;

  // Not under our lock: this can wait for the loader, whose lock a constructor that calls CUDA
  // holds.
  std::vector<const elf::Module*> modules;
  modules.reserve(addresses.size());
  for (const std::uintptr_t address : addresses) modules.push_back(elf::module_at(address - 1));
  const auto python = python_ && is_present ? python_->frames() : std::vector<PythonFrame>{};

  const auto tables = tables_.lock();
  if (tables->stacks.contains(hash)) return tables->stacks.at(hash);
  std::vector<NativeFrame> native(addresses.size());
  std::uint64_t fingerprint = 1;
  for (std::size_t i = 0; i < addresses.size(); ++i) {
    const elf::Module* module = modules[i];
    native[i] = {addresses[i] - (module != nullptr ? module->bias : 0), intern(*tables, module)};
    if (module != nullptr) fingerprint = mix(fingerprint, native[i].offset);
  }
  for (const PythonFrame& frame : python) {
    fingerprint = mix(fingerprint, hash_text(frame.file) + frame.line);
  }
  const Known known{recorder_.add_stack(native, python, fingerprint), 1};
  if (known.id != 0) {
    tables->stacks[hash] = known;
    tables->fingerprints.emplace(known.id, fingerprint);
  }
  return known;
}

ModuleId Depot::intern(Tables& tables, const elf::Module* module) {
  if (module == nullptr) return 0;
  const auto [entry, is_new] = tables.modules.try_emplace(module);
  if (is_new) {
    module->is_in_a_stack = true;
    entry->second = recorder_.add_module(
        module->path, module->build_id.empty() ? file_stamp(module->path) : module->build_id);
  }
  return entry->second;
}

}  // namespace cuguard::stack
