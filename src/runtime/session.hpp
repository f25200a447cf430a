// The checker's state for one process. It starts at the first CUDA call and is never destroyed.
#pragma once

#include <atomic>

#include "ledger/writer.hpp"
#include "options/options.hpp"
#include "stack/depot.hpp"
#include "track/process_faults.hpp"
#include "track/tracker.hpp"

namespace cuguard::runtime {

class Session {
 public:
  static Session& get() {
    Session* session = if_started();
    return session != nullptr ? *session : start();
  }
  static Session* if_started() { return current_.load(std::memory_order_acquire); }

  // A forked child starts with nothing to its name.
  static void before_fork();
  static void after_fork(bool in_child);

  // Notes that a binary's runtime calls cannot be seen. May be called before the session starts.
  static void note_driver_only_view(const std::string& module, const std::string& reason);

  // `is_exempt` says whether this process is one that must get no report: a death test's child.
  static void set_exemption(int (*is_exempt)());
  static bool is_exempt();

  void report(const Finding& finding);

  // Whether the program's next allocation, made at `stack`, is one that has to fail.
  bool must_fail_allocation(StackId stack);
  void fail_allocation(std::uint64_t nth_from_now) { allocations_until_failure_ = nth_from_now; }

  const Options& options;
  ledger::Writer ledger;
  stack::Depot stacks;
  Locked<track::Tracker, Rank::tracker> tracker;
  track::ProcessFaults faults;

 private:
  Session(stack::FastUnwinder fast, std::optional<stack::Python> python);
  static Session& start();

  static inline constinit std::atomic<Session*> current_ = nullptr;
  std::atomic<std::uint64_t> allocations_until_failure_;
  std::atomic<std::uint64_t> site_to_fail_;
};

}  // namespace cuguard::runtime
