#include "intercept/siblings.hpp"

#include "intercept/routing.hpp"
#include "intercept/static_runtime.hpp"

namespace cuguard::preload {

// It looks from the library that has the real function, which the caller may only have opened.
void* find_sibling(const Binding& binding, void* real, const char* symbol) {
  if (void* redirected = find_in_same_static_runtime(binding, symbol)) return redirected;
  Function* function = find_function(symbol);
  return function != nullptr ? route(*function, elf::module_at(real))
                             : find_real(symbol, elf::module_at(real));
}

std::optional<int> release_of(const Binding& binding, void* real) {
  const char* symbol = binding.function->callee.api->version_getter;
  void* getter = symbol != nullptr ? find_sibling(binding, real, symbol) : nullptr;
  // A redirected function is in no module. Any other must be in the one that answers.
  const elf::Module* provider = getter != nullptr ? elf::module_at(getter) : nullptr;
  const bool is_its_own =
      provider != nullptr &&
      (find_in_same_static_runtime(binding, symbol) != nullptr || provider == elf::module_at(real));
  int release = 0;
  if (!is_its_own || reinterpret_cast<Status (*)(int*)>(getter)(&release) != 0) return std::nullopt;
  return release;
}

}  // namespace cuguard::preload
