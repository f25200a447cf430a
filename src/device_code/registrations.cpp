#include "device_code/registrations.hpp"

#include <utility>

namespace cuguard::device_code {

void Registrations::add(const char* name, const void* image, const elf::Module& binary) {
  auto* entry = new Entry{name, image, &binary, newest_};
  while (!newest_.compare_exchange_weak(entry->earlier, entry)) {
  }
}

const void* Registrations::image_with(std::string_view name) {
  const std::hash<std::string_view> hash;
  const auto locked = index_.lock();
  if (*locked == nullptr) *locked = new Index();
  Index& index = **locked;
  const Entry* const indexed = std::exchange(index.newest, newest_);
  for (const Entry* entry = index.newest; entry != indexed; entry = entry->earlier) {
    if (entry->binary->is_loaded) index.by_hash.emplace(hash(entry->name), entry);
  }

  const void* image = nullptr;
  for (auto [each, end] = index.by_hash.equal_range(hash(name)); each != end; ++each) {
    const Entry& entry = *each->second;
    if (!entry.binary->is_loaded || entry.name != name) continue;
    if (image != nullptr && image != entry.image) return nullptr;
    image = entry.image;
  }
  return image;
}

}  // namespace cuguard::device_code
