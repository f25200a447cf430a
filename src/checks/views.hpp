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
    if (place.where != Where::freed) return;
    // An empty range may start at the end of the program's block, which is the start of the next.
    const std::optional<track::Item> before = block_ending_at(view.address, state);
    const Holder holder = before ? before->key().holder : Holder::library;
    if (holder == Holder::program || holder == Holder::ignored) return;
    Finding finding = about(place.block, Kind::use_after_free, view.address);
    if (!view.operand.empty()) finding.with(Use::operand).with(Fact::operand, view.operand);
    call.report(finding);
  }
};

}  // namespace cuguard::checks
