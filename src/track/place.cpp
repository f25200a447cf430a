#include "track/place.hpp"

namespace cuguard::track {
namespace {

// A pool keeps what was freed mapped, so the driver's answer would say nothing.
bool is_surely_unowned(const Item& block) {
  const Resource* resource = &block.resource();
  return block.state == State::held || resource == &resources::stream_ordered_memory ||
         resource == &resources::pool_memory;
}

}  // namespace

Place locate(std::uint64_t address, Memory& memory) {
  if (address == 0) return {};
  const std::optional<Item> block = memory.find(address);
  if (!block) return {memory.probe(address), {}};
  if (block->is_live()) return {Where::live, *block};
  const Where now = is_surely_unowned(*block) ? Where::nowhere : memory.probe(address);
  return {now == Where::nowhere ? Where::freed : now, *block};
}

std::optional<Item> block_ending_at(std::uint64_t address, Memory& memory) {
  const std::optional<Item> block = memory.find(address - 1);
  return block && block->is_live() && block->end() == address ? block : std::nullopt;
}

}  // namespace cuguard::track
