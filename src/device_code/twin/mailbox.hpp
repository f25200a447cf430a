// The host memory through which the twins of one context and cuguard talk.
#pragma once

#include <array>
#include <cstdint>

namespace cuguard::twin {

// One failure of a check. It is written in one piece.
struct alignas(16) Record {
  static constexpr unsigned kSiteBits = 14;
  static constexpr std::uint32_t kSites = 1U << kSiteBits;
  static constexpr std::uint32_t kLaunches = 1U << (32 - kSiteBits);

  // A check of contents records the address of a word, and these in its lowest bits.
  static constexpr std::int64_t kNeighbourIsUnwritten = 1, kIsInSharedMemory = 2;

  bool operator==(const Record&) const = default;

  [[nodiscard]] std::uint32_t launch() const { return code >> kSiteBits; }
  [[nodiscard]] std::uint32_t site() const { return code % kSites; }

  std::int64_t offset;  // From the origin's low.
  std::uint32_t code;
  std::uint32_t thread;  // Counted through the whole grid.
};

struct Mailbox {
  // A record's code chooses a cell, which keeps the lowest offset and the highest.
  static constexpr unsigned kCellBits = 11;
  static constexpr std::uint32_t kSpreader = 0x9e3779b1;

  static constexpr std::size_t kMostBlocks = 65536;
  static constexpr std::uint32_t kAnyAddress = ~std::uint32_t{0};

  struct Block {
    std::uint64_t begin;
    std::uint64_t end;
  };

  std::uint32_t has_news;
  std::array<std::uint32_t, 31> padding;  // The host polls has_news, so it has a line to itself.
  std::array<Record, 2 << kCellBits> records;

  // For pointers that kernels load: the live blocks in order, unless their count is kAnyAddress.
  std::uint32_t block_count;
  alignas(16) std::array<Block, kMostBlocks> blocks;
};

}  // namespace cuguard::twin
