// The dynamic symbols and relocations of a loaded module, read without the loader: asking that
// about a library can run its constructors out of turn.
#pragma once

#include <functional>
#include <string_view>

#include "elf/modules.hpp"

namespace cuguard::elf {

// One place that the loader fills in for a symbol.
struct Reference {
  const char* name;
  const Elf64_Sym& symbol;
  unsigned type;
  std::uintptr_t* place;
  std::int64_t addend;
};

class Dynamic {
 public:
  explicit Dynamic(const Module& module);

  // All but those to the module's own functions.
  void for_each_reference(const std::function<void(const Reference&)>& visit) const;
  // Null unless the module defines it.
  [[nodiscard]] void* find(std::string_view name) const;
  // Also where the loader has made the place read-only since.
  void write(void* target, const void* bytes, std::size_t size) const;

 private:
  [[nodiscard]] std::uintptr_t value_of(Elf64_Sxword tag) const;
  template <class T>
  [[nodiscard]] const T* table(Elf64_Sxword tag) const;

  const Module& module_;
  const Elf64_Dyn* entries_ = nullptr;
};

}  // namespace cuguard::elf
