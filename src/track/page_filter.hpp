// Answers "could this be CUDA memory?" for every free() in the process, with one load and no lock.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cstdint>

namespace cuguard::track {

// One bit for each 2 MiB of the address space. Bits are never cleared: a stale one costs only a
// look-up. Only the pages of the table in which a bit was set take memory.
class PageFilter {
 public:
  [[nodiscard]] bool may_contain(std::uint64_t address) const {
    const std::uint64_t page = address >> kPageShift;
    return (word_of(page).load(std::memory_order_relaxed) >> (page % 64) & 1) != 0;
  }

  [[nodiscard]] bool may_overlap(std::uint64_t address, std::uint64_t size) const {
    constexpr std::uint64_t kEnd = std::uint64_t{kWords} * 64;
    const std::uint64_t last = (address + std::min(size - 1, ~address)) >> kPageShift;
    for (std::uint64_t page = address >> kPageShift; page <= last && page < kEnd;
         page |= 63, ++page) {
      const std::uint64_t rest = word_of(page).load(std::memory_order_relaxed) >> (page % 64);
      if (rest != 0) return page + std::countr_zero(rest) <= last;
    }
    return false;
  }

  void add(std::uint64_t address, std::uint64_t size) {
    const std::uint64_t last = (address + size - 1) >> kPageShift;
    for (std::uint64_t page = address >> kPageShift; page <= last; ++page) {
      if (may_contain(page << kPageShift)) continue;
      word_of(page).fetch_or(std::uint64_t{1} << (page % 64));
    }
  }

 private:
  static constexpr unsigned kPageShift = 21;
  static constexpr std::size_t kWords = std::size_t{1} << (47 - kPageShift - 6);

  [[nodiscard]] std::atomic_ref<std::uint64_t> word_of(std::uint64_t page) const {
    return std::atomic_ref<std::uint64_t>(words_[page / 64 % kWords]);
  }

  mutable std::array<std::uint64_t, kWords> words_{};
};

}  // namespace cuguard::track
