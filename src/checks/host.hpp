// What the checks need from the process that they run in.
#pragma once

#include "arch/return_slot.hpp"
#include "driver/driver.hpp"
#include "model/recorder.hpp"

namespace cuguard::checks {

class Host {
 public:
  virtual ~Host() = default;

  virtual StackId capture(arch::ReturnSlot first) = 0;
  virtual StackId capture_fault(std::uintptr_t instruction) = 0;
  // Identifies a stack across runs of the same binaries.
  virtual std::uint64_t fingerprint(StackId stack) = 0;

  virtual void report(const Finding& finding) = 0;
  virtual void note_forced_failure(StackId stack) = 0;
  virtual void sample_device(int device, const driver::MemoryInfo& info, std::uint64_t tracked) = 0;
  virtual void sample_pool(int device, const driver::PoolUsage& usage, bool is_default) = 0;

  // Asks for events::Exit. CUDA must have started, so that it is told before CUDA shuts down.
  virtual void watch_exit() = 0;
};

}  // namespace cuguard::checks
