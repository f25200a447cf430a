#include "track/check_copy.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "text/quantities.hpp"

namespace cuguard::track {
namespace {

// Sizes from a broken program can be anything, such as a negative int.
std::uint64_t capped(__uint128_t value) {
  return value > UINT64_MAX ? UINT64_MAX : static_cast<std::uint64_t>(value);
}

struct Operand {
  const Side& side;
  bool is_destination;
  Place place;

  [[nodiscard]] std::string_view role() const { return is_destination ? "destination" : "source"; }
  [[nodiscard]] std::uint64_t first() const { return side.address + side.offset; }

  [[nodiscard]] bool is_on_device() const {
    return place.where == Where::device ||
           (place.where == Where::live && place.block.resource().reach == Reach::device);
  }
};

// From the first byte copied to the last.
std::uint64_t span_of(const Copy& copy, const Side& side) {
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
  return locate(side.address, memory);
}

std::string right_kind(const Operand& destination, const Operand& source) {
  const auto word = [](const Operand& operand) {
    const bool is_device = operand.side.declared == Declared::absent || operand.is_on_device() ||
                           (operand.place.where == Where::live &&
                            operand.place.block.resource().space == Space::managed);
    return is_device ? "Device" : "Host";
  };
  return fmt::format("cudaMemcpy{}To{}", word(source), word(destination));
}

std::optional<Finding> check_direction(const Copy& copy, const Operand& operand,
                                       const Operand& destination, const Operand& source) {
  const bool called_host = operand.side.declared == Declared::host;
  const bool is_wrong = called_host ? operand.is_on_device()
                                    : operand.side.declared == Declared::device &&
                                          operand.place.where == Where::pageable;
  if (!is_wrong) return std::nullopt;

  std::string message = fmt::format("{} treats its {} as {} memory, but it is ", copy.api,
                                    operand.role(), called_host ? "host" : "device");
  std::string fix = copy.api.starts_with("cuda")
                        ? fmt::format("use {}", right_kind(destination, source))
                        : "use the copy function for the memory that it is given, or cuMemcpy";
  fix += "; or swap the pointers, if the destination is not the first";
  if (operand.place.where == Where::live) {
    const Item& block = operand.place.block;
    return finding_about(block, Kind::copy_direction, message + describe(block), fix);
  }
  return Finding(Kind::copy_direction,
                 message + (called_host ? "device memory" : "pageable host memory"), fix);
}

std::optional<Verdict> check_bounds(const Copy& copy, const Operand& operand, Memory& memory) {
  std::optional<Item> block;
  if (operand.place.where == Where::live) {
    block = operand.place.block;
  } else if (operand.place.where == Where::nowhere && operand.side.declared == Declared::device) {
    block = block_ending_at(operand.side.address, memory);
  }
  if (!block) return std::nullopt;

  using Wide = __uint128_t;
  const std::uint64_t offset = operand.first() - block->address;
  const std::uint64_t span = span_of(copy, operand.side);
  const std::uint64_t needed = capped(Wide{offset} + span);
  if (needed <= block->size) return std::nullopt;

  const std::string message =
      fmt::format("{}{}{}{}, which is {} past the end of {}", copy.api,
                  operand.is_destination ? " writes " : " reads ", format_exact_bytes(span),
                  offset != 0 ? fmt::format(" at offset {}", offset) : "",
                  format_bytes(needed - block->size), describe(*block));
  return Verdict{
      finding_about(*block, Kind::out_of_bounds, message,
                    fmt::format("allocate at least {} bytes, or {} less (sizes are in bytes)",
                                needed, copy.is_memset ? "set" : "copy")),
      may_span_blocks(block->resource().space), block->padding != 0};
}

bool overlaps(const Copy& copy) {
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

std::optional<Verdict> check_validity(const Copy& copy, const Operand& operand, Memory& memory) {
  const auto user = [&] {
    return fmt::format("{}{}", copy.api, operand.is_destination ? " writes to" : " reads from");
  };
  const Place& place = operand.place;
  if (place.where == Where::null) {
    return Verdict{{Kind::null_argument,
                    fmt::format("{} was given a null {}", copy.api, operand.role()),
                    "allocate it first, and check that the allocation succeeded"}};
  }
  if (place.where == Where::freed) {
    return Verdict{use_after_free(place.block, user()), false, place.block.state == State::held};
  }
  if (copy.is_memset && place.where == Where::pageable) {
    return Verdict{host_pointer(operand.side.address, user(), memory)};
  }
  return std::nullopt;
}

}  // namespace

std::optional<Verdict> check_copy(const Copy& copy, Memory& memory) {
  if (copy.width == 0 || copy.height == 0 || copy.depth == 0) return std::nullopt;
  const std::array operands{Operand{copy.destination, true, place_of(copy.destination, memory)},
                            Operand{copy.source, false, place_of(copy.source, memory)}};

  for (const Operand& operand : operands) {
    if (auto verdict = check_validity(copy, operand, memory)) return verdict;
  }
  for (const Operand& operand : operands) {
    if (auto finding = check_direction(copy, operand, operands[0], operands[1])) {
      return Verdict{*std::move(finding)};
    }
  }
  for (const Operand& operand : operands) {
    if (auto verdict = check_bounds(copy, operand, memory)) return verdict;
  }
  if (!overlaps(copy)) return std::nullopt;
  const std::string message = fmt::format("the source and the destination of {} overlap", copy.api);
  const std::string fix =
      "copy through a temporary buffer: the result of an overlapping copy is undefined";
  const Place& place = operands[0].place;
  if (place.where != Where::live) return Verdict{{Kind::copy_overlap, message, fix}};
  return Verdict{finding_about(place.block, Kind::copy_overlap,
                               fmt::format("{} in {}", message, describe(place.block)), fix)};
}

std::optional<Finding> check_symbol_copy(std::string_view api, std::uint64_t offset,
                                         std::uint64_t bytes, std::uint64_t symbol_size) {
  if (bytes == 0 || (offset <= symbol_size && bytes <= symbol_size - offset)) return std::nullopt;
  Finding finding(Kind::out_of_bounds,
                  fmt::format("{} copies {}{}, but the device variable has only {}", api,
                              format_exact_bytes(bytes),
                              offset != 0 ? fmt::format(" at offset {}", offset) : "",
                              format_exact_bytes(symbol_size)),
                  "make the variable larger, or copy less (sizes are in bytes)");
  finding.bytes = symbol_size;
  return finding;
}

}  // namespace cuguard::track
