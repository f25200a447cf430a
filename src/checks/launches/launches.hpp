// Host pointers and freed memory among the arguments of a kernel.
#pragma once

#include <algorithm>

#include "checks/call.hpp"
#include "checks/launches/rules.hpp"

namespace cuguard::checks {

// Reports the verdict's error, or keeps its suspect until `stream` is idle or the GPU faults.
inline void act_on(Call& call, LaunchVerdict& verdict, StreamId stream) {
  const bool has_error = verdict.error && verdict.error->severity == Severity::error;
  if (verdict.error) call.report(*std::move(verdict.error));
  if (!verdict.suspect || has_error || verdict.suspect->facts.has(Fact::is_tensor)) return;
  call.state().context_of(stream).faults.add_suspect(call.sign(*verdict.suspect),
                                                     track::unique_id(stream));
}

class Launches {
 public:
  static void before(Call& call, const events::Launch& launch) {
    const track::Kernel* kernel = call.state().kernels.find(launch.kernel);
    if (kernel == nullptr) return;
    if (call.is_vendors() && !kernel->is_vendors) kernel->is_vendors = true;
    if (call.is_judged()) judge(call, *kernel, launch);
  }

  static void on(Call& call, const events::UnloadingCode& /*unload*/) {
    call.state().kernels.forget_handles();
  }
  static void on(Call& call, const events::ContextEnded& /*ended*/) {
    call.state().kernels.forget_handles();
  }

 private:
  // The usual case, which takes the lock once for all the words.
  static bool are_all_live(State& state, const Words& words) {
    const auto tracker = state.tracker.lock();
    return std::ranges::all_of(words, [&](const Word& word) {
      const track::Item* block = tracker->find(word.value);
      return block != nullptr && block->is_live();
    });
  }

  static void judge(Call& call, const track::Kernel& kernel, const events::Launch& launch) {
    State& state = call.state();
    const Words words = collect_words(kernel, launch.arguments,
                                      kernel.doubts_left.load(std::memory_order_relaxed) > 0);
    if (words.empty() || are_all_live(state, words)) return;
    const Judge judge =
        state.is_capturing(launch.stream) ? Judge::host_pointers : Judge::everything;
    LaunchVerdict verdict = check_launch(kernel.name, {words.data(), words.size()}, judge, state);
    if (verdict.had_doubts) --kernel.doubts_left;
    // Whether the kernel goes through the pointer, its checks will tell.
    if (launch.is_checked_inside && verdict.error && verdict.error->severity == Severity::error) {
      verdict.suspect = std::exchange(verdict.error, std::nullopt);
    }
    act_on(call, verdict, launch.stream);
  }
};

}  // namespace cuguard::checks
