// Hands out addresses as the driver does: small blocks 512-aligned and packed into 2 MiB pages,
// large ones in pages of their own, and a freed address again at once.
#pragma once

#include <cstdint>
#include <map>

namespace cuguard::sim {

inline constexpr std::uint64_t kPage = std::uint64_t{2} << 20;

// Free address ranges.
class Ranges {
 public:
  // Both return zero on failure.
  std::uint64_t take(std::uint64_t size, std::uint64_t alignment = 1);
  std::uint64_t take_at(std::uint64_t address, std::uint64_t size);

  // Returns the size of the range that it has become part of.
  std::uint64_t give(std::uint64_t address, std::uint64_t size, bool joins_across_pages);

 private:
  std::map<std::uint64_t, std::uint64_t> sizes_;
};

class Arena {
 public:
  // The CPU cannot touch a device's arena: its bytes are kept elsewhere, and backed lazily.
  explicit Arena(bool is_device);

  // Zero if it would bring `used` above `capacity`. `used` counts whole pages.
  std::uint64_t allocate(std::uint64_t size, std::uint64_t& used, std::uint64_t capacity);
  void free(std::uint64_t address, std::uint64_t size, std::uint64_t& used);

  // Addresses alone, at `hint` if those are free and aligned.
  std::uint64_t reserve(std::uint64_t size, std::uint64_t hint, std::uint64_t alignment = kPage);
  void unreserve(std::uint64_t address, std::uint64_t size);

  // Gives reserved addresses their bytes.
  void back(std::uint64_t address, std::uint64_t size) const;

  [[nodiscard]] bool contains(std::uint64_t address) const;
  [[nodiscard]] char* bytes_at(std::uint64_t address) const {
    return backing_ + (address - begin_);
  }

 private:
  std::uint64_t take_pages(std::uint64_t size, std::uint64_t& used, std::uint64_t capacity);

  bool is_device_;
  std::uint64_t span_;
  std::uint64_t begin_;
  char* backing_;
  Ranges pages_;
  Ranges pieces_;  // Of pages that hold small blocks.
};

}  // namespace cuguard::sim
