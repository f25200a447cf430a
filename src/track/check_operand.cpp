#include "track/check_operand.hpp"

#include <fmt/core.h>

#include "text/quantities.hpp"
#include "text/strings.hpp"

namespace cuguard::track {
namespace {

Finding too_small(std::string_view api, const Operand& operand, const Item& block) {
  std::string need = fmt::format("{} was told that {} has ", api, operand.name);
  std::string fix = fmt::format("allocate {} bytes for {}", operand.bytes, operand.name);
  if (operand.shape != nullptr) {
    std::vector<std::string> dimensions;
    for (const std::int64_t size : operand.shape->dimensions) {
      dimensions.push_back(std::to_string(size));
    }
    need = fmt::format("{}'s {} is described as {} and needs ", api, operand.name,
                       join(dimensions, "x"));
    fix += ", or correct its descriptor";
  } else {
    fix += ", or pass its true size";
  }
  const std::uint64_t offset = operand.address - block.address;
  return finding_about(
      block, Kind::out_of_bounds,
      fmt::format("{}{}, but it is {}{}", need, format_exact_bytes(operand.bytes),
                  offset != 0 ? fmt::format("at offset {} of ", offset) : "", describe(block)),
      fix);
}

}  // namespace

std::optional<Finding> check_operand(std::string_view api, const Operand& operand, Memory& memory) {
  // An empty workspace is never touched, whatever its pointer.
  if (operand.shape == nullptr && operand.bytes == 0) return std::nullopt;
  const auto user = [&] { return fmt::format("{}'s {} is", api, operand.name); };
  const Place place = locate(operand.address, memory);
  switch (place.where) {
    case Where::null:
      if (operand.is_optional) return std::nullopt;
      return Finding(Kind::null_argument, user() + " null",
                     "allocate it first, and check that the allocation succeeded");
    case Where::freed:
      return use_after_free(place.block, user());
    case Where::pageable:
      return host_pointer(operand.address, user(), memory);
    case Where::live: {
      const Item& block = place.block;
      const std::uint64_t room = block.end() - std::min(operand.address, block.end());
      if (operand.bytes <= room) return std::nullopt;
      if (may_span_blocks(block.resource().space) &&
          locate(block.end(), memory).where == Where::live) {
        return std::nullopt;
      }
      return too_small(api, operand, block);
    }
    default:
      return std::nullopt;
  }
}

}  // namespace cuguard::track
