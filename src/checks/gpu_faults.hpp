// Explains a GPU fault: by a doubtful pointer in a launch, or else by the last kernels.
#pragma once

#include <algorithm>
#include <map>
#include <set>

#include "checks/call.hpp"
#include "text/strings.hpp"

namespace cuguard::checks {

class GpuFaults {
 public:
  static void before(Call& call, const events::Launch& launch) {
    const track::Kernel* kernel = call.state().kernels.find(launch.kernel);
    if (kernel == nullptr) return;
    if (kernel->stacks_left.load(std::memory_order_relaxed) > 0 && call.is_judged()) {
      --kernel->stacks_left;
      kernel->launched_at = call.stack();
    }
    call.state().current_context().faults.note_launch(*kernel);
  }

  static void on(Call& call, const events::ContextIdle& idle) {
    State& state = call.state();
    (idle.context != 0 ? state.contexts.of(idle.context) : state.current_context())
        .faults.note_idle();
  }

  static void on(Call& call, const events::StreamIdle& idle) {
    State& state = call.state();
    bool has_suspects = false;
    state.contexts.for_each(
        [&](const track::Context& context) { has_suspects |= context.faults.has_suspects(); });
    if (has_suspects) state.context_of(idle.stream).faults.note_idle(track::unique_id(idle.stream));
  }

  void on(Call& call, const events::Failure& failure) {
    if (call.layer() == Layer::library || !status::kills_context(failure.status)) return;
    // A runtime passes the error on, under the name that its user knows.
    if (!call.is_outermost() && call.parent()->layer() == Layer::runtime && !call.is_vendors()) {
      return;
    }
    call.mark_explained();
    const std::vector<track::Faults*> dead = newly_dead(call.state());
    if (dead.empty() || annotations.ignoring != 0 ||
        std::ranges::any_of(dead, &track::Faults::has_cause)) {
      return;
    }
    Finding finding = explain(call, dead, failure.status);
    // Whoever hears of a fault first, a vendor library perhaps, it is the program's to know.
    call.state().host.report(
        finding.with_flag(Fact::is_gpu_fault).with(Fact::error, failure.name()));
  }

 private:
  // A call may wait for a stream or an event of any context, so the driver is asked which has
  // faulted. That kills all on its device, though the others show it only later.
  std::vector<track::Faults*> newly_dead(State& state) {
    track::Faults& current = state.current_context().faults;
    if (current.is_dead()) return {};
    std::map<int, std::vector<track::Faults*>> by_device;
    std::set<int> faulted;
    state.contexts.for_each([&](track::Context& context) {
      const driver::ContextScope scope(state.driver, context.id);
      if (!scope.is_entered()) return;
      const int device = state.driver.current_device();
      by_device[device].push_back(&context.faults);
      if (state.driver.has_faulted()) faulted.insert(device);
    });
    if (faulted.empty()) faulted.insert(state.driver.current_device());

    std::vector<track::Faults*> dead;
    const std::lock_guard lock(mutex_);
    for (const int device : faulted) {
      const std::vector<track::Faults*>& all = by_device[device];
      const bool is_news = std::ranges::none_of(all, &track::Faults::is_dead);
      for (track::Faults* faults : all) faults->note_dead();
      if (is_news) dead.insert(dead.end(), all.begin(), all.end());
    }
    return dead;
  }

  static Finding explain(Call& call, const std::vector<track::Faults*>& dead, Status status) {
    for (track::Faults* faults : dead) {
      std::optional<Finding> suspect = faults->last_suspect();
      if (suspect && status == status::illegal_address) return *std::move(suspect);
    }
    Finding finding(Kind::api_error);
    std::vector<std::string> names;
    for (const track::Faults* faults : dead) {
      for (const track::Kernel* kernel : faults->last_kernels()) {
        if (names.empty()) finding.with(Role::launched, kernel->launched_at);
        names.push_back(kernel->name);
      }
    }
    return call.sign(finding).with(Fact::last_kernels, join(names, ", "));
  }

  Mutex<Rank::table> mutex_;  // Of threads that hear of a fault together, only one has the news.
};

}  // namespace cuguard::checks
