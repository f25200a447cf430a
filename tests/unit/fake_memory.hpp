// A tracker over a ledger in memory.
#pragma once

#include "ledger/reader.hpp"
#include "ledger/writer.hpp"
#include "track/tracker.hpp"

namespace cuguard::test {

inline constexpr std::uint64_t kDevice = 0x7000'0000'0000;

class FakeMemory {
 public:
  explicit FakeMemory(std::size_t limit = std::size_t{64} << 20)
      : writer(ledger::Storage(limit), 0) {}

  track::Item add(std::uint64_t address, std::uint64_t size,
                  const Resource& resource = resources::device_memory, StackId stack = 0,
                  std::uint16_t padding = 0) {
    return tracker.blocks.add({address, size, 1, padding}, {&resource, "cudaMalloc", stack});
  }

  track::Release free(std::uint64_t address, Releaser releaser = Releaser::device_free) {
    return tracker.release(address, releaser, {"cudaFree", 0});
  }

  ledger::Ledger read() { return ledger::parse(writer.contents(), "memory"); }

  std::optional<track::Item> find(std::uint64_t address) {
    const track::Item* block = tracker.find(address);
    return block != nullptr ? std::optional(*block) : std::nullopt;
  }

  ledger::Writer writer;
  track::Tracker tracker{writer};
};

}  // namespace cuguard::test
