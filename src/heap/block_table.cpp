#include "heap/block_table.hpp"

namespace cuguard::heap {

void BlockTable::grow(std::uint64_t address, std::uint64_t size) {
  Cell* cell = cell_starting_at(address);
  if (cell == nullptr || cell->read().size >= size) return;
  const HeapBlock block = cell->read();
  if (add({address, size, block.allocated}) && level_for(size) != level_for(block.size)) {
    cell->write(block, kEmpty);
  }
}

std::optional<HeapBlock> BlockTable::find(std::uint64_t address) const {
  std::optional<HeapBlock> found;
  search(address, [&](const Cell& cell) {
    if (cell.state() != kLive) return false;
    if (const HeapBlock block = cell.read(); block.contains(address)) found = block;
    return found.has_value();
  });
  return found;
}

}  // namespace cuguard::heap
