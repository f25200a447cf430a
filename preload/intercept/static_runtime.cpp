#include "intercept/static_runtime.hpp"

#include <fmt/format.h>

#include <map>

#include <sys/auxv.h>
#include <sys/mman.h>
#include "arch/redirect.hpp"
#include "elf/elf_file.hpp"
#include "intercept/routing.hpp"
#include "model/vendor.hpp"
#include "os/console.hpp"
#include "os/mapped_file.hpp"

namespace cuguard::preload {
namespace {

using Entries = std::map<std::string, std::span<std::uint8_t>, std::less<>>;

// Never freed, so that the list is read without a lock. Once its module is gone it serves the next.
struct StaticRuntimeCopy {
  const elf::Module* module = nullptr;
  Entries entries;
  std::array<Binding, 1024> bindings;
  std::span<std::uint8_t> islands;
  std::span<const std::uint8_t> witness;  // An entry that was redirected.
  StaticRuntimeCopy* next = nullptr;
};

constinit std::atomic<StaticRuntimeCopy*> copies = nullptr;

StaticRuntimeCopy& unused_copy() {
  for (StaticRuntimeCopy* copy = copies; copy != nullptr; copy = copy->next) {
    if (copy->module == nullptr) return *copy;
  }
  auto* added = new StaticRuntimeCopy();
  added->next = copies;
  copies = added;
  return *added;
}

Entries find_entries(const ElfView& elf, const elf::Module& module) {
  Entries entries;
  elf.for_each_symbol(".symtab", [&](std::string_view name, const Elf64_Sym& symbol) {
    const bool is_entry = is_runtime_symbol(name);
    const std::uintptr_t address = module.bias + symbol.st_value;
    if (is_entry && ELF64_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_shndx != SHN_UNDEF &&
        module.contains(address) && module.contains(address + symbol.st_size)) {
      entries.emplace(name, std::span(reinterpret_cast<std::uint8_t*>(address), symbol.st_size));
    }
  });
  return entries;
}

// By the functions that each major release dropped.
int release_of(const Entries& entries) {
  if (entries.contains(kOnlyInCuda11)) return 11;
  return entries.contains("cudaGetDeviceProperties_v2") ? 12 : kNewestRelease;
}

// __cudaLaunchKernel only jumps on to cudaLaunchKernel, where its calls are seen as well.
bool is_seen_further_on(const Function& function, std::span<const std::uint8_t> code,
                        const Entries& entries, arch::Redirector& redirector) {
  if (!std::string_view(function.symbol).starts_with("__cudaLaunchKernel")) return false;
  const auto other = entries.find(function.symbol + 2);
  return other != entries.end() && redirector.tail_call_of(code) == other->second.data();
}

// Returns why the runtime's calls will not all be seen, or nothing.
std::string redirect(const ElfView& elf, const elf::Module& module) {
  StaticRuntimeCopy* const copy = &unused_copy();
  copy->module = &module;
  copy->entries = find_entries(elf, module);
  arch::Redirector redirector(module.begin, module.end, copy->entries.size());
  copy->islands = redirector.islands();
  const int release = release_of(copy->entries);
  std::size_t bound = 0;
  std::string problem;
  for (const auto& [name, code] : copy->entries) {
    void* simulated = find_simulated(name.c_str(), release);
    if (Function* function = find_function(name)) {
      if (simulated == nullptr && is_seen_further_on(*function, code, copy->entries, redirector)) {
        continue;
      }
      Binding& binding = copy->bindings.at(bound++);
      binding = {function, simulated, function->exported.per_thread_stream};
      if (!redirector.intercept(code, &binding, binding.real)) {
        problem = name + " could not be redirected";
      }
    } else if (simulated != nullptr) {
      redirector.replace(code, simulated);
    }
  }
  if (!redirector.commit()) return "its code could not be changed";
  const auto witness = copy->entries.find("cudaMalloc");
  if (witness != copy->entries.end() && arch::Redirector::is_redirected(witness->second)) {
    copy->witness = witness->second;
  }
  return problem;
}

}  // namespace

void redirect_static_runtime(const elf::Module& module, UnseenHandler on_unseen) {
  if (is_nvidia_module(module.path)) return;
  // That link still works if the program's file has been deleted.
  const bool is_own_program = module.is_program && getauxval(AT_BASE) != 0;
  const MappedFile file(is_own_program ? "/proc/self/exe" : module.path);
  const ElfView elf(file.bytes());
  const StaticRuntime linkage = find_static_runtime(elf);
  if (linkage == StaticRuntime::absent) return;

  std::string problem = "it is stripped";
  if (build_id_in(elf.section(".note.gnu.build-id")) != module.build_id) {
    problem = "its file was replaced after it was loaded";
  } else if (linkage == StaticRuntime::with_symbols) {
    problem = redirect(elf, module);
  }
  if (problem.empty()) return;
  if (is_simulating() && module.is_program) {
    stop(
        fmt::format("cannot simulate {}: its CUDA runtime is linked statically and {}; keep its "
                    "symbols, or build it with -cudart shared",
                    module.path, problem));
  }
  on_unseen(module.path, problem);
}

void drop_unloaded_static_runtimes() {
  for (StaticRuntimeCopy* copy = copies; copy != nullptr; copy = copy->next) {
    const elf::Module* module = copy->module;
    if (module == nullptr ||
        (module->is_loaded &&
         (copy->witness.empty() || arch::Redirector::is_redirected(copy->witness)))) {
      continue;
    }
    module->is_examined = false;
    if (!copy->islands.empty()) munmap(copy->islands.data(), copy->islands.size());
    copy->module = nullptr;
    copy->witness = {};
  }
}

void* find_in_same_static_runtime(const Binding& binding, const char* symbol) {
  for (const StaticRuntimeCopy* copy = copies; copy != nullptr; copy = copy->next) {
    const Binding* first = copy->bindings.data();
    if (std::less()(&binding, first) || !std::less()(&binding, first + copy->bindings.size())) {
      continue;
    }
    const auto entry = copy->entries.find(symbol);
    return entry != copy->entries.end() ? entry->second.data() : nullptr;
  }
  return nullptr;
}

}  // namespace cuguard::preload
