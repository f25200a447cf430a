// Double, mismatched, invalid and late frees.
#pragma once

#include "checks/call.hpp"
#include "checks/findings.hpp"
#include "os/readable.hpp"

namespace cuguard::checks {

class Frees {
 public:
  static void before(Call& call, const events::Release& request) {
    if (request.address == 0) return;
    State& state = call.state();
    call.mark_released();
    // In a capture this only adds a node, which frees the graph's own memory.
    if (request.stream != 0 && state.is_capturing(request.stream)) return;

    if (call.is_vendors() && ends_a_loan(state, request.address)) return;
    const track::CallSite site = call.call_site();
    // Before the driver frees it: another thread may get this address at once.
    const track::Release release =
        state.tracker->release(request.address, request.releaser, site, true);
    if (release.outcome == track::Outcome::released) {
      call.subject = release.item;
    } else if (release.outcome != track::Outcome::nothing) {
      judge(call, release, finding_for(release, request.address, request.releaser));
    }
  }

  static void after(Call& call, const events::Release& request) {
    if (call.doubt && confirms(call.status(), *call.doubt)) {
      if (!call.doubt->facts.has(Fact::resource)) place(call.state(), request.address, *call.doubt);
      call.report(*call.doubt);
    }
    if (!call.subject || call.is_answered()) return;
    const track::Item& block = *call.subject;
    if (!call.counts_as_release()) {
      if (!call.state().tracker->blocks.restore(block)) call.mark_explained();
      call.subject.reset();
      return;
    }
    if (track::is_slow_to_release(block)) {
      call.state().tracker->blocks.set_state(block, track::State::freed);
    }
    if (call.status() == status::shut_down) call.report(about(block, Kind::late_free));
  }

  // After its shutdown, and in a dead context, the runtime may answer a free by itself.
  static void after(Call& call, const events::RuntimeRelease& request) {
    if (request.address == 0 || call.has_succeeded() || call.has_released() ||
        !call.counts_as_release()) {
      return;
    }
    const track::CallSite site = call.call_site();
    const track::Release release =
        call.state().tracker->release(request.address, request.releaser, site);
    if (!release.item) return;
    if (release.outcome != track::Outcome::released) {
      call.report(finding_for(release, request.address, request.releaser));
    } else if (call.status() == status::shut_down) {
      call.report(about(*release.item, Kind::late_free));
    }
  }

 private:
  static bool ends_a_loan(State& state, std::uint64_t address) {
    const auto tracker = state.tracker.lock();
    track::Item* block = tracker->blocks.find(address);
    return block != nullptr && block->take_back();
  }

  // What a pointer that was never set tends to hold.
  [[gnu::cold]] static void place(State& state, std::uint64_t address, Finding& finding) {
    const bool is_wild =
        !state.inheritance.pages.may_contain(address) && state.probe(address) == Where::nowhere;
    finding.with_flag(Fact::is_wild, is_wild)
        .with_flag(Fact::is_on_stack, !is_wild && is_on_own_stack(address));
  }

  static void judge(Call& call, const track::Release& release, Finding finding) {
    const track::State state = release.item ? release.item->state : track::State::freed;
    const bool is_ours = state == track::State::held || state == track::State::releasing;
    // A pool takes its memory back twice without complaint, and nobody else can have been given it.
    const bool is_pools = release.item && release.item->is_in_pool;
    if (state != track::State::live && !is_ours && !is_pools) {
      // The address may have an owner that we never saw.
      call.doubt = std::move(finding);
      return;
    }
    call.report(std::move(finding));
    if (is_ours) call.refuse(status::invalid_value);
  }

  static bool confirms(Status status, const Finding& doubt) {
    if (status == status::invalid_value || status == status::not_registered) return true;
    if (doubt.facts.has(Fact::is_lost)) {
      return status != status::success && status != status::invalid_context;
    }
    return doubt.facts.has(Fact::resource) && status::kills_context(status);
  }
};

}  // namespace cuguard::checks
