// The last allocations that failed, each of which has left the program with a null pointer.
#pragma once

#include <algorithm>
#include <atomic>
#include <deque>
#include <string>

#include "os/locked.hpp"
#include "track/item.hpp"

namespace cuguard::track {

// Thread-safe.
class FailedAllocations {
 public:
  struct Failure {
    std::uint64_t place;  // Of the pointer.
    std::uint64_t size;   // Zero if it never reached the driver.
    CallSite call;
    std::string error;
  };

  void add(Failure failure) {
    constexpr std::size_t kMostKept = 16;
    const auto failures = failures_.lock();
    failures->push_front(std::move(failure));
    if (failures->size() > kMostKept) failures->pop_back();
    has_any_ = true;
  }

  // The pointer has been given memory after all.
  void forget(std::uint64_t place) {
    if (!has_any_.load(std::memory_order_relaxed)) return;
    std::erase_if(*failures_.lock(), [&](const Failure& each) { return each.place == place; });
  }

  // Adds the likeliest source of a null pointer: the last failure of the size that was to be used,
  // or else the last of all.
  void explain(Finding& finding) {
    const auto failures = failures_.lock();
    if (failures->empty()) return;
    auto source = std::ranges::find(*failures, finding.facts.number(Fact::size), &Failure::size);
    if (source == failures->end()) source = failures->begin();
    finding.with(Role::allocated, source->call.stack)
        .with(Fact::failed_call, source->call.api)
        .with(Fact::failed_with, source->error);
  }

 private:
  std::atomic<bool> has_any_ = false;
  Locked<std::deque<Failure>> failures_;  // Newest first.
};

}  // namespace cuguard::track
