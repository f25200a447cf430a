#include "intercept/imports.hpp"

#include <dlfcn.h>

#include "arch/relocations.hpp"
#include "elf/dynamic.hpp"
#include "intercept/routing.hpp"
#include "model/vendor.hpp"
#include "os/loader.hpp"

namespace cuguard::preload {
namespace {

// Whether it is there only because cuguard is.
bool is_stand_in(const elf::Module* module) {
  return module != nullptr && (module == &own_module() || module->path.ends_with(kSimulatorFile));
}

bool may_be_ours(std::string_view name) {
  return name.starts_with("cu") || name.starts_with("__cuda") || name == "dlsym" ||
         name == "dlclose";
}

// A wrapper may keep the driver's entry points in variables that are named like them.
void* variable_for(const elf::Module& module, const elf::Reference& reference) {
  const bool is_copy = reference.type == arch::kCopyRelocation;
  void* const next = real_dlsym(RTLD_NEXT, reference.name);
  if (next != nullptr && !elf::is_code(next)) return next;
  if (reference.symbol.st_shndx != SHN_UNDEF && !is_copy) {
    return reinterpret_cast<void*>(module.bias + reference.symbol.st_value);
  }
  for (const elf::Module* other : elf::loaded_modules()) {
    void* found = other != &module ? elf::Dynamic(*other).find(reference.name) : nullptr;
    if (found != nullptr && !elf::is_code(found)) return found;
  }
  return nullptr;
}

void* find_elsewhere(const char* name) {
  if (void* next = real_dlsym(RTLD_NEXT, name)) return next;
  for (const elf::Module* other : elf::loaded_modules()) {
    if (void* found = other != &own_module() ? elf::Dynamic(*other).find(name) : nullptr) {
      return found;
    }
  }
  return nullptr;
}

void bind(const elf::Dynamic& dynamic, const elf::Reference& reference, const void* target) {
  const std::uintptr_t value = reinterpret_cast<std::uintptr_t>(target) + reference.addend;
  if (*reference.place != value) dynamic.write(reference.place, &value, sizeof value);
}

void mend(const elf::Module& module, const elf::Dynamic& dynamic, const elf::Reference& reference,
          bool is_plugin) {
  if (reference.type == arch::kCopyRelocation) {
    if (elf::Dynamic(own_module()).find(reference.name) == nullptr &&
        !find_simulated(reference.name)) {
      return;
    }
    if (void* variable = variable_for(module, reference)) {
      dynamic.write(reference.place, variable, reference.symbol.st_size);
    }
    return;
  }
  const bool is_call = reference.type == arch::kCallRelocation;
  if (!is_call && !arch::is_address_relocation(reference.type)) return;
  const auto* const bound = reinterpret_cast<const void*>(*reference.place - reference.addend);
  if (!is_call && bound != nullptr && is_stand_in(elf::module_at(bound))) {
    const bool may_be_variable = ELF64_ST_TYPE(reference.symbol.st_info) != STT_FUNC;
    if (void* variable = may_be_variable ? variable_for(module, reference) : nullptr) {
      bind(dynamic, reference, variable);
    } else if (ELF64_ST_BIND(reference.symbol.st_info) == STB_WEAK &&
               find_elsewhere(reference.name) == nullptr) {
      // The program asks this way whether CUDA is there.
      bind(dynamic, reference, nullptr);
    }
  } else if (is_plugin && (is_call || elf::is_code(bound))) {
    // With RTLD_DEEPBIND it has been given, or will be, the function of its own dependency.
    void* const first = first_definition(reference.name);
    if (first != nullptr && is_stand_in(elf::module_at(first))) bind(dynamic, reference, first);
  }
}

}  // namespace

void mend_imports(const elf::Module& module, bool is_plugin) {
  if (is_stand_in(&module) || is_cuda_driver_module(module.path)) return;
  const elf::Dynamic dynamic(module);
  dynamic.for_each_reference([&](const elf::Reference& reference) {
    const char first = reference.name[0];
    if ((first == 'c' || first == 'd' || (first == '_' && reference.name[1] == '_')) &&
        may_be_ours(reference.name)) {
      mend(module, dynamic, reference, is_plugin);
    }
  });
}

void* divert_import(const elf::Module& module, const char* name, void* replacement) {
  const elf::Dynamic dynamic(module);
  void* original = nullptr;
  dynamic.for_each_reference([&](const elf::Reference& reference) {
    if (std::string_view(reference.name) != name) return;
    original = find_elsewhere(name);
    if (original != nullptr) bind(dynamic, reference, replacement);
  });
  return original;
}

}  // namespace cuguard::preload
