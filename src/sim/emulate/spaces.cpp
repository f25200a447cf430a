#include "sim/emulate/spaces.hpp"

#include <fmt/format.h>

namespace cuguard::emulate {
namespace {

Region region_in(Space space, Warp& warp, std::uint64_t address) {
  Block& block = warp.block;
  if (space == Space::global) return block.global_region_at(address);
  Region region = warp.local_memory();
  if (space != Space::local) {
    Buffer& buffer = space == Space::shared ? block.shared : block.grid.parameters;
    region = {0, buffer.size(), buffer.data(), space == Space::shared};
  }
  region.begin = window_of(space);
  return region;
}

}  // namespace

Region Accessor::find(Warp& warp, Space space, Access access, std::uint64_t address,
                      std::uint64_t size, unsigned lane) {
  const bool is_global = space == Space::global || space == Space::constant;
  const Space found = is_global ? Space::global : space_of(address);
  const auto stop = [&](Ending ending, std::string_view fault) {
    const std::string_view where = found == Space::shared  ? " of shared memory"
                                   : found == Space::local ? " of local memory"
                                                           : "";
    warp.stop(
        ending, lane,
        fmt::format("{} {} byte{} at {:#x}{}, {}", access == Access::read ? "reads" : "writes",
                    size, size == 1 ? "" : "s", address - window_of(found), where, fault));
  };
  if (address % size != 0) stop(Ending::misaligned_address, "which is not aligned for that");
  if (access == Access::atomic && found == Space::local) {
    stop(Ending::trap, "where there are no atomic operations");
  }
  const Region region = region_in(found, warp, address);
  if (!region.holds(address)) stop(Ending::illegal_address, "where nothing is mapped");
  if (access != Access::read && !region.is_writable) {
    stop(Ending::illegal_address, "which is read-only");
  }
  if (access == Access::write && found != Space::local) warp.has_written = true;
  return region;
}

}  // namespace cuguard::emulate
