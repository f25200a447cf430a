// An allocator that is given its pointer, and not the address of it.
#pragma once

#include "checks/call.hpp"
#include "checks/findings.hpp"

namespace cuguard::checks {

struct ResultPointers {
  static void on(Call& call, const events::Result& result) {
    if (!call.is_outermost()) return;
    const std::optional<track::Item> block = call.state().find(result.place);
    const bool is_on_device = block && block->is_live() && block->resource().reach == Reach::device;
    if (result.place != 0 && !is_on_device) return;
    call.report(Finding(Kind::null_argument).with(Use::result).with(Fact::address, result.place));
    // The runtime would crash on it.
    if (is_on_device && call.layer() == Layer::runtime) call.refuse(status::invalid_value);
  }
};

}  // namespace cuguard::checks
