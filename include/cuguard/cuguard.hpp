// C++ wrappers for cuguard's C API. Like it, they need nothing linked, and do nothing in a process
// that is not being checked.
#pragma once

#include <cuguard/cuguard.h>

#include <cstdint>
#include <string>
#include <vector>

namespace cuguard {

struct Problem {
  std::string kind;
  std::string file;
  int line;
  std::string text;
};

// The moment at which it is made.
class Checkpoint {
 public:
  Checkpoint() : start_(cuguard_checkpoint()) {}

  cuguard_growth_t growth() const { return cuguard_growth_since(start_); }

  // Calls all that has grown a leak, now and not again at exit. It has no frame, in which a
  // dead one's pointers could show through.
  __attribute__((always_inline)) void claim_leaks() const { cuguard_claim_leaks_since(start_); }

  // Takes the findings of one kind out of the report, and counts them.
  std::size_t expect(const std::string& kind) const {
    return cuguard_expect_since(start_, kind.c_str());
  }

  // Says that the findings have been printed, so that the text at exit only counts them.
  void mark_shown() const { cuguard_mark_shown_since(start_); }

  // The findings that fail the run.
  std::vector<Problem> errors() const {
    std::vector<Problem> found;
    cuguard_errors_since(start_, collect, &found);
    return found;
  }

 private:
  static void collect(const cuguard_finding_t* finding, void* found) {
    static_cast<std::vector<Problem>*>(found)->push_back(
        {finding->kind, finding->file, finding->line, finding->text});
  }

  cuguard_checkpoint_t start_;
};

// Overwrites what functions that have returned left on this thread's stack. The frames of the next
// calls would show it through their gaps, and --host-heap would take it for live pointers.
__attribute__((noinline, no_sanitize_address)) inline void wipe_dead_frames() {
  char below[16384];
  __builtin_memset(below, 0, sizeof below);
  __asm__ volatile("" : : "r"(below) : "memory");
}

// The base of the classes that act for as long as they live.
class Scope {
 public:
  Scope() = default;
  Scope(const Scope&) = delete;
  Scope& operator=(const Scope&) = delete;

 protected:
  ~Scope() = default;
};

// This thread's calls are not judged, and what they create is never a leak.
class Ignore : Scope {
 public:
  Ignore() { cuguard_ignore_begin(); }
  ~Ignore() { cuguard_ignore_end(); }
};

// What this thread creates may outlive the test, as in a static cache. It must be gone by exit.
class KeepUntilExit : Scope {
 public:
  KeepUntilExit() { cuguard_keep_until_exit_begin(); }
  ~KeepUntilExit() { cuguard_keep_until_exit_end(); }
};

// The Nth allocation fails, if it comes while this lives.
class FailAllocation : Scope {
 public:
  explicit FailAllocation(std::uint64_t n = 1) { cuguard_fail_allocation(n); }
  ~FailAllocation() { cuguard_fail_allocation(0); }
};

// The most device memory that was live at once, above what was live when this was made. Nests.
class Peak : Scope {
 public:
  Peak() : base_(cuguard_current_bytes()), outer_(cuguard_exchange_window_peak(0)) {}
  ~Peak() {
    const std::uint64_t own = window();
    cuguard_exchange_window_peak(own > outer_ ? own : outer_);
  }

  std::uint64_t bytes() const { return window() - base_; }

 private:
  static std::uint64_t window() {
    const std::uint64_t peak = cuguard_exchange_window_peak(0);
    cuguard_exchange_window_peak(peak);
    return peak;
  }

  std::uint64_t base_;
  std::uint64_t outer_;
};

}  // namespace cuguard
