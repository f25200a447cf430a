// Checks every access inside a kernel: by a proof, or else by launching its twin in its place.
#pragma once

#include "checks/call.hpp"

namespace cuguard::checks {

// It is compiled once, with all that it needs of PTX. Its state is State::twins.
struct KernelAccesses {
  static void on(Call& call, const events::ConfiguredKernel& change);
  static void on(Call& call, const events::UnloadingCode& unload);

  static void before(Call& call, events::Launch& launch);
  static bool retry(Call& call, events::Launch& launch);
  static void after(Call& call, const events::Launch& launch);

  static void on(Call& call, const events::Instantiate& made);
  static void on(Call& call, const events::ChangeNode& change);
  static void before(Call& call, const events::LaunchGraph& launch);
  static void before(Call& call, const events::Destroy& destroy);

  // Records are judged whenever the program may have learnt that a kernel has ended.
  static void on(Call& call, const events::StreamIdle& /*idle*/) { judge(call); }
  static void on(Call& call, const events::ContextIdle& /*idle*/) { judge(call); }
  static void on(Call& call, const events::EventDone& /*done*/) { judge(call); }
  static void on(Call& call, const events::Failure& failure);
  static void after(Call& call, const events::Copy& copy) {
    if (copy.is_blocking) judge(call);
  }
  static void after(Call& call, const events::Release& release);

  static void on(Call& call, const events::Checkpoint& /*point*/) { wait_and_judge(call); }
  static void on(Call& call, const events::Exit& /*exit*/) { wait_and_judge(call); }
  static void on(Call& call, const events::ContextEnding& ending);
  static void on(Call& call, const events::ContextEnded& ended);

 private:
  static void judge(Call& call);
  static void wait_and_judge(Call& call, std::optional<ContextId> only = std::nullopt);
};

}  // namespace cuguard::checks
