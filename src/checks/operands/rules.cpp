#include "checks/operands/rules.hpp"

#include <algorithm>

#include "checks/findings.hpp"
#include "text/strings.hpp"

namespace cuguard::checks {
namespace {

Finding too_small(const Buffer& buffer, const track::Item& block) {
  std::vector<std::string> dimensions;
  if (buffer.shape != nullptr) {
    for (const std::int64_t size : buffer.shape->dimensions) {
      dimensions.push_back(std::to_string(size));
    }
  }
  return about(block, Kind::out_of_bounds, buffer.address).with(Fact::shape, join(dimensions, "x"));
}

std::optional<Finding> judge(const Buffer& buffer, track::Memory& memory) {
  const track::Place place = locate(buffer.address, memory);
  switch (place.where) {
    case Where::null:
      if (buffer.is_optional) return std::nullopt;
      return Finding(Kind::null_argument);
    case Where::freed:
      return about(place.block, Kind::use_after_free, buffer.address);
    case Where::pageable:
      return host_pointer(buffer.address, memory);
    case Where::live: {
      const track::Item& block = place.block;
      if (buffer.bytes <= block.end() - std::min(buffer.address, block.end())) return std::nullopt;
      if (may_span_blocks(block.resource().space) &&
          locate(block.end(), memory).where == Where::live) {
        return std::nullopt;
      }
      return too_small(buffer, block);
    }
    default:
      return std::nullopt;
  }
}

// A block that is too small is one bug, however many layers then use it. It also explains whatever
// the call writes to red zones.
bool is_first_to_outgrow(Call& call, const Buffer& buffer) {
  const StackId stack = call.stack();
  call.mark_explained();
  const auto tracker = call.state().tracker.lock();
  for (track::Item* block :
       tracker->blocks.overlapping(buffer.address, buffer.address + buffer.bytes)) {
    block->zone = track::Zone::breached;
  }
  track::Item* block = tracker->find(buffer.address);
  if (block != nullptr && block->outgrown_at == 0) block->outgrown_at = stack;
  return block == nullptr || block->outgrown_at == stack;
}

}  // namespace

bool check_buffer(Call& call, const Buffer& buffer) {
  // An empty workspace is never touched, whatever its pointer.
  if (buffer.shape == nullptr && buffer.bytes == 0) return true;
  std::optional<Finding> finding = judge(buffer, call.state());
  if (!finding) return true;
  if (finding->kind == Kind::out_of_bounds && !is_first_to_outgrow(call, buffer)) return false;
  if (buffer.bytes != 0) finding->with(Fact::size, buffer.bytes);
  call.report(finding->with(Use::operand).with(Fact::operand, buffer.name));
  return false;
}

}  // namespace cuguard::checks
