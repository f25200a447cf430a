#include "reach/process_memory.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include "os/process.hpp"

namespace cuguard::reach {
namespace {

// A reservation can be terabytes, of which few pages were ever touched.
constexpr std::uint64_t kLargestReadWhole = std::uint64_t{16} << 20;

void for_each_resident(Span span, const std::function<void(Span)>& visit) {
  const std::uint64_t page = getpagesize();
  std::vector<unsigned char> states(std::size_t{1} << 15);
  for (std::uint64_t at = span.begin / page * page; at < span.end; at += states.size() * page) {
    const std::uint64_t size = std::min(span.end - at, states.size() * page);
    const bool is_known = mincore(reinterpret_cast<void*>(at), size, states.data()) == 0;
    for (std::uint64_t offset = 0; offset < size; offset += page) {
      if (is_known && (states[offset / page] & 1) == 0) continue;
      visit({std::max(at + offset, span.begin), std::min(at + offset + page, span.end)});
    }
  }
}

}  // namespace

ProcessMemory::ProcessMemory(HostHeap& heap, const Binaries& binaries)
    : heap_(heap), binaries_(binaries) {
  // Not /proc/self, which has no memory once the first thread has ended.
  for_each_mapping("thread-self", [this](const MappedRange& range) {
    if (!range.is_readable) return;
    readable_.push_back({range.begin, range.end});
    if (range.is_first_stack) first_stack_ = readable_.back();
  });
}

Party ProcessMemory::party_behind(HeapStackId stack) {
  const auto [entry, is_new] = parties_.try_emplace(stack, Party::system);
  if (!is_new) return entry->second;
  for (const std::uintptr_t frame : heap_.frames_of(stack)) {
    if (entry->second == Party::system) entry->second = binaries_.party_of_code(frame - 1);
  }
  return entry->second;
}

std::optional<Link> ProcessMemory::find(std::uint64_t address) {
  const auto link = [](Keeper kind, const HeapBlock& block) {
    return Link{kind, block.allocated, {block.address, block.address + block.size}};
  };
  if (const std::optional<HeapBlock> block = heap_.block_at(address)) {
    if (party_behind(block->allocated) == Party::vendor) return std::nullopt;
    return link(Keeper::heap_block, *block);
  }
  // The system's mappings are the allocator's, and cuguard's own.
  const std::optional<HeapBlock> mapping = heap_.mapping_at(address);
  if (!mapping || party_behind(mapping->allocated) != Party::program) return std::nullopt;
  return link(Keeper::mapping, *mapping);
}

void ProcessMemory::for_each_part(Span span, const std::function<void(Span)>& visit) {
  auto each = std::partition_point(readable_.begin(), readable_.end(),
                                   [&](const Span& mapping) { return mapping.end <= span.begin; });
  for (; each != readable_.end() && each->begin < span.end; ++each) {
    const Span part{std::max(span.begin, each->begin), std::min(span.end, each->end)};
    if (part.begin + kLargestReadWhole < part.end) {
      for_each_resident(part, visit);
    } else {
      visit(part);
    }
  }
}

Span ProcessMemory::mapping_at(std::uint64_t address) const {
  const Span* mapping = find_in(readable_, address);
  return mapping != nullptr ? *mapping : Span{};
}

std::uint64_t ProcessMemory::word_at(std::uint64_t address) const {
  const bool is_there = address % sizeof address == 0 && find_in(readable_, address) != nullptr;
  return is_there ? *reinterpret_cast<const std::uint64_t*>(address) : 0;
}

}  // namespace cuguard::reach
