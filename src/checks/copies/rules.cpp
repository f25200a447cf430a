#include "checks/copies/rules.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "checks/findings.hpp"

namespace cuguard::checks {
namespace {

using track::Item;
using track::Memory;
using track::Place;

// Sizes from a broken program can be anything, such as a negative int.
std::uint64_t capped(__uint128_t value) {
  return value > UINT64_MAX ? UINT64_MAX : static_cast<std::uint64_t>(value);
}

struct End {
  const Side& side;
  bool is_destination;
  Place place;

  [[nodiscard]] Use use() const { return is_destination ? Use::destination : Use::source; }
  [[nodiscard]] std::uint64_t first() const { return side.address + side.offset; }

  [[nodiscard]] bool is_on_device() const {
    return place.where == Where::device ||
           (place.where == Where::live && place.block.resource().reach == Reach::device);
  }
};

// From the first byte copied to the last.
std::uint64_t span_of(const Transfer& copy, const Side& side) {
  using Wide = __uint128_t;
  return capped(Wide{capped(Wide{copy.depth - 1} * side.slice_pitch)} +
                capped(Wide{copy.height - 1} * side.pitch) + copy.width);
}

Place place_of(const Side& side, Memory& memory) {
  if (side.declared == Declared::absent) return {Where::nowhere, {}};
  // Untracked memory on a side that may be the host's is the usual case, and needs no probe.
  if (side.declared != Declared::device && side.address != 0 && !memory.find(side.address)) {
    return {Where::pageable, {}};
  }
  return track::locate(side.address, memory);
}

std::string right_kind(const End& destination, const End& source) {
  const auto word = [](const End& end) {
    const bool is_device =
        end.side.declared == Declared::absent || end.is_on_device() ||
        (end.place.where == Where::live && end.place.block.resource().space == Space::managed);
    return is_device ? "Device" : "Host";
  };
  return fmt::format("cudaMemcpy{}To{}", word(source), word(destination));
}

std::optional<Finding> check_direction(const End& end) {
  const bool is_called_host = end.side.declared == Declared::host;
  const bool is_wrong =
      is_called_host ? end.is_on_device()
                     : end.side.declared == Declared::device && end.place.where == Where::pageable;
  if (!is_wrong) return std::nullopt;
  Finding finding = end.place.where == Where::live
                        ? about(end.place.block, Kind::copy_direction, end.side.address)
                        : Finding(Kind::copy_direction).with(Fact::address, end.side.address);
  return finding.with(end.use()).with_flag(Fact::is_called_host, is_called_host);
}

std::optional<Verdict> check_bounds(const Transfer& copy, const End& end, Memory& memory) {
  std::optional<Item> block;
  if (end.place.where == Where::live) {
    block = end.place.block;
  } else if (end.place.where == Where::nowhere && end.side.declared == Declared::device) {
    block = block_ending_at(end.side.address, memory);
  }
  if (!block) return std::nullopt;

  const std::uint64_t span = span_of(copy, end.side);
  if (__uint128_t{end.first() - block->address} + span <= block->size) return std::nullopt;
  return Verdict{about(*block, Kind::out_of_bounds, end.first())
                     .with(end.use())
                     .with(Fact::size, span)
                     .with_flag(Fact::is_memset, copy.is_memset),
                 may_span_blocks(block->resource().space), block->padding != 0};
}

std::optional<Verdict> check_host_block(const Transfer& copy, const End& end, Memory& memory) {
  if (end.place.where != Where::pageable) return std::nullopt;
  const std::uint64_t span = span_of(copy, end.side);
  const std::optional<track::HostBlock> block =
      memory.unfit_host_block(end.side.address, capped(__uint128_t{end.first()} + span));
  if (!block) return std::nullopt;
  // The driver may have been given the addresses of a block that is gone.
  const Where now = block->is_freed ? memory.probe(end.side.address) : Where::pageable;
  if (now != Where::pageable && now != Where::nowhere) return std::nullopt;
  return Verdict{about(*block, end.first()).with(end.use()).with(Fact::size, span)};
}

bool overlaps(const Transfer& copy) {
  const Side& to = copy.destination;
  const Side& from = copy.source;
  if (to.declared == Declared::absent || from.declared == Declared::absent) return false;
  const auto [low, high] = std::minmax({to.address + to.offset, from.address + from.offset});
  const std::uint64_t distance = high - low;
  // A copy onto itself has one possible result.
  if (distance == 0) return false;
  if (distance < copy.width) return true;
  if (copy.height == 1 || to.pitch != from.pitch || to.pitch == 0) return false;
  // With equal pitches, rows of one rectangle can pass between those of the other.
  const std::uint64_t rows = distance / to.pitch;
  const std::uint64_t columns = distance % to.pitch;
  return (rows < copy.height && columns < copy.width) ||
         (rows + 1 < copy.height && to.pitch - columns < copy.width);
}

std::optional<Verdict> check_validity(const Transfer& copy, const End& end, Memory& memory) {
  const Place& place = end.place;
  if (place.where == Where::null) {
    return Verdict{
        Finding(Kind::null_argument).with(end.use()).with(Fact::size, span_of(copy, end.side))};
  }
  if (place.where == Where::freed) {
    return Verdict{about(place.block, Kind::use_after_free, end.first())
                       .with(end.use())
                       .with(Fact::size, span_of(copy, end.side)),
                   false, place.block.state == track::State::held};
  }
  if (copy.is_memset && place.where == Where::pageable) {
    return Verdict{host_pointer(end.side.address, memory).with(end.use())};
  }
  return std::nullopt;
}

}  // namespace

std::optional<Verdict> check_transfer(const Transfer& copy, Layer layer, Memory& memory) {
  if (copy.width == 0 || copy.height == 0 || copy.depth == 0) return std::nullopt;
  const std::array ends{End{copy.destination, true, place_of(copy.destination, memory)},
                        End{copy.source, false, place_of(copy.source, memory)}};

  for (const End& end : ends) {
    if (auto verdict = check_validity(copy, end, memory)) return verdict;
  }
  for (const End& end : ends) {
    std::optional<Finding> finding = check_direction(end);
    if (!finding) continue;
    if (layer == Layer::runtime) finding->with(Fact::direction, right_kind(ends[0], ends[1]));
    return Verdict{*std::move(finding)};
  }
  for (const End& end : ends) {
    if (auto verdict = check_bounds(copy, end, memory)) return verdict;
  }
  for (const End& end : ends) {
    if (auto verdict = check_host_block(copy, end, memory)) return verdict;
  }
  if (!overlaps(copy)) return std::nullopt;
  const End& to = ends[0];
  Finding finding = to.place.where == Where::live
                        ? about(to.place.block, Kind::copy_overlap, to.first())
                        : Finding(Kind::copy_overlap).with(Fact::address, to.first());
  return Verdict{finding.with(Fact::size, span_of(copy, to.side))};
}

}  // namespace cuguard::checks
