// This process's memory, as it is while its threads stand still.
#pragma once

#include "heap/host_heap.hpp"
#include "reach/binaries.hpp"
#include "reach/tracer.hpp"

namespace cuguard::reach {

class ProcessMemory final : public HostMemory {
 public:
  ProcessMemory(HostHeap& heap, const Binaries& binaries);

  std::optional<Link> find(std::uint64_t address) override;
  void for_each_part(Span span, const std::function<void(Span)>& visit) override;

  // These are empty, or zero, where nothing can be read.
  [[nodiscard]] Span mapping_at(std::uint64_t address) const;
  [[nodiscard]] Span first_threads_stack() const { return first_stack_; }
  [[nodiscard]] std::uint64_t word_at(std::uint64_t address) const;

 private:
  // That of the innermost frame which is not the system's.
  Party party_behind(HeapStackId stack);

  HostHeap& heap_;
  const Binaries& binaries_;
  std::vector<Span> readable_;
  Span first_stack_;
  boost::unordered_flat_map<HeapStackId, Party> parties_;
};

}  // namespace cuguard::reach
