// Calls that take a part of a block, such as a prefetch. The driver holds their length against the
// block's, which it takes to include the red zone.
#pragma once

#include "checks/call.hpp"
#include "checks/findings.hpp"

namespace cuguard::checks {

struct Ranges {
  static void before(Call& call, const events::Refer& refer) {
    for (const Range& range : refer.ranges) {
      const std::optional<track::Item> block = call.state().find(range.address);
      if (!block || block->resource().space == Space::none) continue;
      const bool is_too_long = block->is_live() && !may_span_blocks(block->resource().space) &&
                               range.size > block->end() - std::min(range.address, block->end());
      const bool is_freed = locate(range.address, call.state()).where == Where::freed;
      if (!is_too_long && !is_freed) continue;
      call.doubt =
          about(*block, is_freed ? Kind::use_after_free : Kind::out_of_bounds, range.address)
              .with(Use::range)
              .with(Fact::size, range.size);
      if (is_freed ? block->state == track::State::held : block->padding != 0) {
        call.answer(status::invalid_value);
      }
      return;
    }
  }

  static void before(Call& call, events::Attach& attach) {
    before(call, static_cast<const events::Refer&>(attach));
    const Range& range = attach.ranges[0];
    const std::optional<track::Item> block = call.state().find_block(range.address);
    attach.is_whole = block && block->is_live() && block->padding != 0 &&
                      block->address == range.address && block->size == range.size;
  }

  static void after(Call& call, const events::Refer& /*refer*/) {
    if (call.doubt && call.status() == status::invalid_value &&
        call.outermost().effect != Effect::probes) {
      call.report(*call.doubt);
    }
  }
};

}  // namespace cuguard::checks
