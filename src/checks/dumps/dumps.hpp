// For --explain-faults: has the driver write a core dump at a fault, and reads it.
//
// The dump goes through a named pipe. So it never takes room on a disk, and the GPU stands still
// until cuguard has looked at which launches had ended.
#pragma once

#include "checks/dumps/launch_log.hpp"
#include "checks/state.hpp"

namespace cuguard::checks {

// Thread-safe.
class Dumps {
 public:
  explicit Dumps(State& state) : launches(state), state_(state) {}

  void start();
  // For good: the program has settings of its own.
  void stop();

  // A driver that writes a dump lets calls succeed for a while after the fault. If there is a new
  // one, this waits until that is over. Returns the fault of the current context.
  Status await_fault();

  // The status that the driver would have given without a dump.
  Status undisturbed(Status status);

  // Adds what the last dump shows, once; the finding's own stack is then the launch's. Returns
  // false if no dump names a kernel.
  bool describe_fault(Finding& finding);

  LaunchLog launches;

 private:
  enum class Stage { waiting, started, stopped };
  enum class Dump { none, coming, read, past };

  void read_next();
  bool is_any_context_dead();

  State& state_;
  std::atomic<Stage> stage_ = Stage::waiting;
  std::atomic<Dump> dump_ = Dump::none;
  std::atomic<bool> was_assertion_ = false;
  Locked<std::optional<device_code::DumpedFault>> fault_;
};

}  // namespace cuguard::checks
