#include "checks/operands/rules.hpp"

#include "checks/findings.hpp"
#include "os/readable.hpp"
#include "text/strings.hpp"
#include "track/red_zone.hpp"

namespace cuguard::checks {
namespace {

Finding too_small(const Operand& operand, const Shape& shape, const track::Item& block) {
  std::vector<std::string> dimensions;
  for (const std::int64_t size : shape.dimensions) dimensions.push_back(std::to_string(size));
  Finding finding = about(block, Kind::out_of_bounds, operand.address);
  if (!operand.shape.dimensions.empty()) {
    finding.with(Fact::layout, operand.step_name.empty()
                                   ? "no gaps"
                                   : fmt::format("{} = {}", operand.step_name, operand.step));
  }
  return finding.with(Fact::shape, join(dimensions, "x"));
}

std::optional<Finding> judge(const Operand& operand, const Shape& shape, std::uint64_t bytes,
                             track::Memory& memory) {
  const track::Place place = locate(operand.address, memory);
  switch (place.where) {
    case Where::null:
      if (operand.is_optional) return std::nullopt;
      return Finding(Kind::null_argument);
    case Where::freed:
      return about(place.block, Kind::use_after_free, operand.address);
    case Where::pageable:
      return host_pointer(operand.address, memory);
    case Where::live: {
      const track::Item& block = place.block;
      if (bytes <= block.end() - std::min(operand.address, block.end())) return std::nullopt;
      if (may_span_blocks(block.resource().space) &&
          locate(block.end(), memory).where == Where::live) {
        return std::nullopt;
      }
      return too_small(operand, shape, block);
    }
    default:
      return std::nullopt;
  }
}

using track::kHostPage;

// Asking takes a system call, and a program passes the same few scalars again and again.
bool is_pageable(std::uint64_t address, track::Memory& memory) {
  static constinit thread_local std::uint64_t last_page = UINT64_MAX;
  if (address / kHostPage != last_page &&
      (memory.find(address) || memory.probe(address) != Where::pageable || !is_readable(address))) {
    return false;
  }
  last_page = address / kHostPage;
  return true;
}

// A scalar on the device cannot be read without waiting. A null operand is taken for its zero.
bool is_unread(const Operand& operand, const Shape& shape, track::Memory& memory) {
  const Range& scalar = operand.scalar;
  if (scalar.address == 0) return false;
  if (!is_pageable(scalar.address, memory)) return operand.address == 0;
  const std::size_t size =
      scalar.size != 0 ? scalar.size : std::max<std::size_t>(shape.element_bits / 8, sizeof(float));
  return std::string_view(reinterpret_cast<const char*>(scalar.address),
                          std::min(size, kHostPage - scalar.address % kHostPage))
             .find_first_not_of('\0') == std::string_view::npos;
}

// A block that is too small is one bug, however many layers then use it. It also explains whatever
// the call writes to red zones.
bool is_first_to_outgrow(Call& call, std::uint64_t address, std::uint64_t bytes) {
  const StackId stack = call.stack();
  call.mark_explained();
  const auto tracker = call.state().tracker.lock();
  for (track::Item* block : tracker->blocks.overlapping(address, address + bytes)) {
    block->zone = track::Zone::breached;
  }
  track::Item* block = tracker->find(address);
  if (block != nullptr && block->outgrown_at == 0) block->outgrown_at = stack;
  return block == nullptr || block->outgrown_at == stack;
}

}  // namespace

bool check_operand(Call& call, const Operand& operand, const Shape& shape,
                   events::LibraryWork& work) {
  const std::uint64_t bytes = shape.dimensions.empty() ? operand.bytes : shape.bytes();
  // What is empty is never touched, whatever its pointer.
  if (shape.dimensions.empty() ? bytes == 0 : shape.is_empty()) return true;
  State& state = call.state();
  std::optional<Finding> finding =
      operand.may_be_hosts ? std::nullopt : judge(operand, shape, bytes, state);
  if ((!finding && !state.races) || is_unread(operand, shape, state)) return true;
  if (!finding) {
    work.touches.push_back(touch_of(operand, shape));
    return true;
  }
  if (finding->kind == Kind::out_of_bounds && !is_first_to_outgrow(call, operand.address, bytes)) {
    return false;
  }
  if (bytes != 0) finding->with(Fact::size, bytes);
  call.report(finding->with(Use::operand).with(Fact::operand, operand.name));
  return false;
}

}  // namespace cuguard::checks
