// Explains a GPU fault: by a doubtful pointer in a launch, by the driver's dump, or else by the
// last kernels.
#pragma once

#include <algorithm>
#include <map>
#include <set>

#include "checks/call.hpp"
#include "checks/dumps/dumps.hpp"
#include "text/strings.hpp"

namespace cuguard::checks {

class GpuFaults {
 public:
  static void before(Call& call, const events::Launch& launch) {
    track::Faults& faults = note_run(call.state());
    const track::Kernel* kernel = call.state().kernels.find(launch.kernel);
    if (kernel == nullptr) return;
    if (kernel->stacks_left.load(std::memory_order_relaxed) > 0 && call.is_judged()) {
      --kernel->stacks_left;
      kernel->launched_at = call.stack();
    }
    faults.note_launch(*kernel);
  }

  static void before(Call& call, const events::LaunchGraph& /*launch*/) { note_run(call.state()); }

  static void on(Call& call, const events::ContextIdle& idle) {
    State& state = call.state();
    const ContextId id = idle.context != 0 ? idle.context : state.driver.current_context();
    // A green context waits for its own share alone.
    if (track::Context& context = state.contexts.of(id); context.id == id) {
      context.faults.note_idle();
    }
  }

  static void on(Call& call, const events::StreamIdle& idle) {
    State& state = call.state();
    bool has_suspects = false;
    state.contexts.for_each(
        [&](const track::Context& context) { has_suspects |= context.faults.has_suspects(); });
    if (has_suspects) state.context_of(idle.stream).faults.note_idle(track::unique_id(idle.stream));
  }

  void on(Call& call, const events::Failure& failure) {
    if (call.layer() == Layer::library) {
      // Its own status does not say whether it failed for a fault.
      if (call.is_outermost() && !is_an_answer(call.callee(), failure.status)) ask(call);
      return;
    }
    if (!status::kills_context(failure.status)) return;
    // A runtime passes the error on, under the name that its user knows.
    if (!call.is_outermost() && call.parent()->layer() == Layer::runtime && !call.is_vendors()) {
      return;
    }
    hear(call, failure.status, failure.name);
  }

  // A program may never wait for its last kernels.
  void on(Call& call, const events::ContextEnding& ending) {
    await(call, call.state().contexts.of(ending.context));
  }

  void on(Call& call, const events::Exit& /*exit*/) {
    call.state().contexts.for_each([&](track::Context& context) { await(call, context); });
  }

 private:
  static track::Faults& note_run(State& state) {
    track::Faults& faults = state.current_context().faults;
    if (!faults.is_busy()) {
      faults.note_busy();
      state.watch_exit();
    }
    return faults;
  }

  void await(Call& call, track::Context& context) {
    State& state = call.state();
    if (!context.faults.is_busy() || context.faults.is_dead()) return;
    // Writing a dump takes a while, after which the context looks idle.
    const std::chrono::seconds patience(state.dumps ? 10 : 1);
    if (const OwnWork work(state, context.id);
        !work || (state.driver.becomes_idle_within(patience) && !state.dumps)) {
      return;
    }
    const driver::ContextScope scope(state.driver, context.id);
    ask(call);
  }

  void ask(Call& call) {
    driver::Driver& driver = call.state().driver;
    const auto& dumps = call.state().dumps;
    if (dumps) dumps->await_fault();
    const Status status = dumps ? dumps->undisturbed(driver.fault()) : driver.fault();
    if (status != status::success) hear(call, status, [&] { return driver.name_of(status); });
  }

  void hear(Call& call, Status status, const std::function<std::string()>& name) {
    call.mark_explained();
    const std::vector<track::Faults*> dead = newly_dead(call.state());
    if (dead.empty() || annotations.ignoring != 0 ||
        std::ranges::any_of(dead, &track::Faults::has_cause)) {
      return;
    }
    Finding finding = explain(call, dead, status);
    // Whoever hears of a fault first, a vendor library perhaps, it is the program's to know.
    call.state().host.report(finding.with_flag(Fact::is_gpu_fault).with(Fact::error, name()));
  }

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
      if (state.driver.fault() != status::success) faulted.insert(device);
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

  static void add_last_kernels(Finding& finding, const std::vector<track::Faults*>& dead) {
    std::vector<std::string> names;
    for (const track::Faults* faults : dead) {
      for (const track::Kernel* kernel : faults->last_kernels()) {
        if (names.empty()) finding.with(Role::launched, kernel->launched_at);
        names.push_back(kernel->name);
      }
    }
    finding.with(Fact::last_kernels, join(names, ", "));
  }

  static Finding explain(Call& call, const std::vector<track::Faults*>& dead, Status status) {
    State& state = call.state();
    Finding finding(status::is_bad_access(status) ? Kind::gpu_fault : Kind::api_error);
    if (call.layer() != Layer::host) call.sign(finding);
    const bool is_dumped = state.dumps && state.dumps->describe_fault(finding);
    for (track::Faults* faults : dead) {
      std::optional<Finding> suspect = faults->last_suspect();
      if (suspect && status == status::illegal_address &&
          (!is_dumped || suspect->facts.text(Fact::kernel) == finding.facts.text(Fact::kernel))) {
        return *std::move(suspect);
      }
    }
    if (status == status::illegal_address) state.failed_allocations.explain(finding);
    if (state.settings.is_emulated) finding.with(Fact::explanation, call.explanation());
    finding.with_flag(Fact::could_be_dumped, !state.dumps && !state.settings.is_emulated);
    if (is_dumped) return finding;
    add_last_kernels(finding, dead);
    // At exit there is no call to point at.
    if (call.layer() == Layer::host) {
      finding.with(Role::here, finding.stack(Role::launched)).stacks.erase(Role::launched);
    }
    return finding;
  }

  Mutex<Rank::table> mutex_;  // Of threads that hear of a fault together, only one has the news.
};

}  // namespace cuguard::checks
