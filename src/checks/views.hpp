// Freed memory in a call that says nothing of its size or its side.
#pragma once

#include "checks/call.hpp"
#include "checks/findings.hpp"

namespace cuguard::checks {

struct Views {
  static void on(Call& call, const events::View& view) {
    State& state = call.state();
    if (!call.is_judged() || call.is_explained() || !state.find(view.address)) return;
    const track::Place place = locate(view.address, state);
    // An empty range may start at the end of a block, which is also the start of the next.
    if (place.where != Where::freed || block_ending_at(view.address, state)) return;
    Finding finding = about(place.block, Kind::use_after_free, view.address);
    if (!view.operand.empty()) finding.with(Use::operand).with(Fact::operand, view.operand);
    call.report(finding);
  }
};

}  // namespace cuguard::checks
