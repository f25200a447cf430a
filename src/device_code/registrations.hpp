// The kernels that nvcc's code has registered with a runtime, and the fat binary of each.
#pragma once

#include <atomic>
#include <string_view>
#include <unordered_map>

#include "elf/modules.hpp"
#include "os/locked.hpp"

namespace cuguard::device_code {

// Thread-safe. Large libraries register tens of thousands, and few programs ask for one: so `add`
// reads no name. Nor does it take a lock, which a fork could leave held.
class Registrations {
 public:
  constexpr Registrations() = default;

  // `name` and `image` are parts of `binary`.
  void add(const char* name, const void* image, const elf::Module& binary);

  // Null unless exactly one loaded fat binary has a kernel of that name.
  const void* image_with(std::string_view name);

 private:
  // Never freed.
  struct Entry {
    const char* name;
    const void* image;
    const elf::Module* binary;
    const Entry* earlier;
  };

  struct Index {
    std::unordered_multimap<std::size_t, const Entry*> by_hash;  // A name goes with its binary.
    const Entry* newest = nullptr;
  };

  std::atomic<const Entry*> newest_ = nullptr;
  Locked<Index*> index_{nullptr};
};

}  // namespace cuguard::device_code
