// What a process knows of the host's heap: from libcuguard_heap.so, or from AddressSanitizer.
#pragma once

#include "reach/roots.hpp"
#include "stack/depot.hpp"
#include "track/place.hpp"

namespace cuguard::runtime {

// Null unless that library is loaded. It waits for the loader.
HostHeap* find_host_heap();

// Whether the program has a malloc in front of the library's. It waits for the loader.
bool has_own_malloc();

class HeapView {
 public:
  // `heap` is null if it is not followed.
  HeapView(HostHeap* heap, stack::Depot& stacks)
      : heap_(heap), stacks_(stacks), binaries_(heap != nullptr ? heap->allocator() : nullptr) {}

  // See track::Memory.
  std::optional<track::HostBlock> unfit_block(std::uint64_t address, std::uint64_t end);

  // Whether every block is known. If not, one that is missing may be where a freed one was, or may
  // hold the only pointer to a leak.
  [[nodiscard]] bool is_whole() const;

  // See reach::trace_from_roots. Only for a view that is whole.
  bool trace(reach::Tracer& tracer, const reach::Caller& caller);

  // Adds what the way to a leak consists of.
  void describe(const reach::Path& path, Finding& leak);

 private:
  StackId stack_for(HeapStackId stack) { return stacks_.add(heap_->frames_of(stack)); }

  HostHeap* const heap_;
  stack::Depot& stacks_;
  Locked<reach::Binaries, Rank::trace> binaries_;
};

}  // namespace cuguard::runtime
