// A tracker over a ledger in memory, and a driver that answers from a table.
#pragma once

#include <map>

#include "ledger/reader.hpp"
#include "ledger/writer.hpp"
#include "track/place.hpp"
#include "track/tracker.hpp"

namespace cuguard::test {

inline constexpr std::uint64_t kDevice = 0x7000'0000'0000;
inline constexpr std::uint64_t kHeap = 0x5000'0000'0000;

class FakeMemory : public track::Memory {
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

  std::optional<track::Item> find(std::uint64_t address) override {
    const track::Item* block = tracker.find(address);
    return block != nullptr ? std::optional(*block) : std::nullopt;
  }

  Where probe(std::uint64_t address) override {
    if (const auto answer = answers.find(address); answer != answers.end()) return answer->second;
    return address < kDevice ? Where::pageable : Where::nowhere;
  }

  std::optional<track::HostBlock> unfit_host_block(std::uint64_t /*address*/,
                                                   std::uint64_t /*end*/) override {
    return std::nullopt;
  }

  bool device_reads_pageable() override { return has_hmm; }

  ledger::Writer writer;
  track::Tracker tracker{writer};
  std::map<std::uint64_t, Where> answers;
  bool has_hmm = false;
};

}  // namespace cuguard::test
