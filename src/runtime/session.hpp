// One process's Checker, and the ledger that it writes to. It starts at the first CUDA call and is
// never destroyed.
#pragma once

#include <atomic>

#include "checks/checker.hpp"
#include "ledger/writer.hpp"
#include "options/options.hpp"
#include "runtime/leaks.hpp"
#include "stack/depot.hpp"

namespace cuguard::runtime {

// For the hook on free, which cannot afford to find the session first.
inline constinit checks::Inheritance inheritance;

class Session final : private checks::Host {
 public:
  static Session& get() {
    Session* session = if_started();
    return session != nullptr ? *session : start();
  }
  static Session* if_started() { return current_.load(std::memory_order_acquire); }

  // A forked child starts with nothing to its name.
  static void before_fork();
  static void after_fork(bool in_child);

  // Both may be called before the session starts. The first says that a binary's runtime calls
  // cannot be seen. The name of a framework must be a constant.
  static void note_driver_only_view(const std::string& module, const std::string& reason);
  static void note_framework(std::string_view name, PoolView view);

  // Call this before the process becomes that user.
  static void hand_ledger_to(uid_t user);

  // `is_exempt` says whether this process is one that must get no report: a death test's child.
  static void set_exemption(int (*is_exempt)());
  static bool is_exempt();

  // An event that is no CUDA call's. Returns whether what caused it may go ahead.
  template <class Event>
  bool tell(std::string_view name, arch::ReturnSlot origin, const Event& event) {
    const Callee callee(name, apis::host);
    checks::Call call(callee, origin);
    checker.tell(call, event);
    return !call.is_answered();
  }

  auto tracker() { return checker.state().tracker.lock(); }

  const Options& options;
  ledger::Writer ledger;
  stack::Depot stacks;
  HeapView heap;
  checks::Checker checker;
  Leaks leaks;

 private:
  Session(stack::FastUnwinder fast, std::optional<stack::Python> python, HostHeap* host_heap);
  static Session& start();

  StackId capture(arch::ReturnSlot first) override { return stacks.capture(first); }
  StackId capture_fault(std::uintptr_t instruction) override {
    return stacks.capture_fault(instruction);
  }
  std::uint64_t fingerprint(StackId stack) override { return stacks.fingerprint(stack); }
  StackId add_kernel_stack(std::span<const KernelFrame> frames) override {
    return ledger.add_kernel_stack(frames);
  }
  std::optional<track::HostBlock> unfit_host_block(std::uint64_t address,
                                                   std::uint64_t end) override {
    return heap.unfit_block(address, end);
  }
  FindingId report(const Finding& finding) override;
  void add_to(FindingId finding, Role role, StackId stack) override {
    ledger.add_sequel(finding, role, stack);
  }
  void note_kernel(std::string_view symbol, Omission omission, std::string_view detail) override {
    ledger.note_kernel(symbol, omission, detail);
  }
  void note_unexplained_faults(std::string_view reason) override;
  void note_unmet(std::uint32_t needs) override {
    ledger.set_flag(static_cast<ledger::Flag>(needs * ledger::kFirstUnmetNeed));
  }
  void note_forced_failure(StackId stack) override { ledger.set_failed_at(stack); }
  void sample_device(int device, const driver::MemoryInfo& info, std::uint64_t tracked) override;
  void sample_pool(int device, const driver::PoolUsage& usage, bool is_default) override;
  void watch_exit() override;
  bool keep_calling(std::function<void()> work) override;

  static inline constinit std::atomic<Session*> current_ = nullptr;
};

}  // namespace cuguard::runtime
