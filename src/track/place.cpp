#include "track/place.hpp"

namespace cuguard::track {
namespace {

// Who has the addresses of a block that was freed. Nowhere means nobody.
Where successor_of(const Item& block, std::uint64_t address, Memory& memory) {
  const Resource* resource = &block.resource();
  if (block.state == State::held || resource->is_piece()) return Where::nowhere;
  // Its graph's next launch brings it back, and other graphs may be built on that.
  if (resource == &resources::graph_memory) return Where::device;
  // A pool keeps what was freed mapped, until it is trimmed.
  const Where now = memory.probe(address);
  return block.is_in_pool && now == Where::device ? Where::nowhere : now;
}

}  // namespace

Place locate(std::uint64_t address, Memory& memory) {
  if (address == 0) return {};
  const std::optional<Item> block = memory.find(address);
  if (!block) return {memory.probe(address), {}};
  if (block->is_live()) return {Where::live, *block};
  const Where now = successor_of(*block, address, memory);
  return {now == Where::nowhere ? Where::freed : now, *block};
}

std::optional<Item> block_ending_at(std::uint64_t address, Memory& memory) {
  const std::optional<Item> block = memory.find(address - 1);
  return block && block->is_live() && block->end() == address ? block : std::nullopt;
}

}  // namespace cuguard::track
