// What the simulated device has left undone, so that the program is not blamed for the results.
#pragma once

#include <atomic>
#include <string>

#include "model/finding.hpp"
#include "os/locked.hpp"

namespace cuguard::track {

// Thread-safe.
class Lacks {
 public:
  // Work that was skipped might have written any block that there was at that moment.
  void note_skipped_work(std::uint64_t moment) { skipped_at_ = moment; }
  [[nodiscard]] bool may_have_written(std::uint64_t serial) const { return serial <= skipped_at_; }

  void note_skipped_kernel() { may_have_misled_ = true; }
  void note_failed_call(std::string_view name) {
    *failed_call_.lock() = name;
    may_have_misled_ = true;
  }
  // Whether a correct program may have given up, and so not have cleaned up.
  [[nodiscard]] bool may_have_misled() const { return may_have_misled_; }

  // A call that fails leaves null and stale values, and things undone that later calls rely on.
  // Nothing of that makes the program misuse a block or an object that it really has, though it may
  // have been to order two streams.
  void excuse(Finding& finding) {
    if (!may_have_misled_ || finding.facts.has(Fact::is_unmodelled) ||
        finding.facts.has(Fact::is_endless)) {
      return;
    }
    const bool is_about_something_real =
        finding.facts.has(Fact::block_address) || finding.stack(Role::allocated) != 0 ||
        finding.facts.has(Fact::variable) || finding.facts.text(Fact::space) == "local" ||
        finding.kind == Kind::fork_use;
    const std::string call = *failed_call_.lock();
    if (call.empty() || (is_about_something_real && finding.kind != Kind::stream_race)) return;
    finding.severity = Severity::note;
    finding.with(Fact::unmodelled_call, call);
  }

 private:
  std::atomic<std::uint64_t> skipped_at_ = 0;
  std::atomic<bool> may_have_misled_ = false;
  Locked<std::string> failed_call_;  // The last.
};

}  // namespace cuguard::track
