// The recent launches, and which of them have ended. A dump names a kernel; this finds its launch.
#pragma once

#include <array>
#include <deque>
#include <map>
#include <memory>

#include "checks/state.hpp"
#include "device_code/core_dump.hpp"

namespace cuguard::checks {

// Thread-safe. After each launch, its stream writes the launch's number to mapped host memory.
class LaunchLog {
 public:
  struct Entry {
    const track::Kernel* kernel = nullptr;  // Null for a graph.
    StackId stack = 0;
    Geometry geometry = {};
    // Set by the log.
    StreamId stream = 0;
    ContextId context = 0;
    std::uint32_t number = 0;  // Zero if its end will not be told.
  };

  struct Match {
    StackId stack = 0;
    StackId graph_launch = 0;
    std::size_t others = 0;  // Stacks that fit as well.
  };

  explicit LaunchLog(State& state) : state_(state) {}

  // Before a launch, which may be the one that faults; and after it, with what the first returned
  // unless that was zero.
  std::uint32_t add(Entry entry, ContextId context, StreamId stream);
  void tell_end(std::uint32_t number, ContextId context, StreamId stream);

  void end_context(ContextId context);

  // Call this while the GPU stands still for a dump. It runs on afterwards.
  void note_fault();
  [[nodiscard]] Match find(const device_code::DumpedFault& fault);

 private:
  // A stream queues about a thousand launches before the host has to wait.
  static constexpr std::size_t kMostLaunches = 8192;

  // The driver pins whole pages.
  struct alignas(4096) Ends : std::array<std::uint32_t, kMostLaunches> {};
  struct Board {
    std::unique_ptr<Ends> ends;
    std::uint64_t device_address = 0;
  };
  struct Tables {
    std::deque<Entry> queued;
    std::deque<Entry> captured;
    std::map<ContextId, Board> boards;
    std::uint32_t launches = 0;
    // At the fault.
    std::deque<Entry> running;
    std::deque<Entry> ended;  // Newest first.
  };

  void open_board(ContextId context);

  State& state_;
  Locked<Tables> tables_;
};

}  // namespace cuguard::checks
