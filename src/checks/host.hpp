// What the checks need from the process that they run in.
#pragma once

#include "arch/return_slot.hpp"
#include "driver/driver.hpp"
#include "model/recorder.hpp"
#include "track/place.hpp"

namespace cuguard::checks {

class Host {
 public:
  virtual ~Host() = default;

  virtual StackId capture(arch::ReturnSlot first) = 0;
  virtual StackId capture_fault(std::uintptr_t instruction) = 0;
  // Identifies a stack across runs of the same binaries.
  virtual std::uint64_t fingerprint(StackId stack) = 0;

  // Innermost first.
  virtual StackId add_kernel_stack(std::span<const KernelFrame> frames) = 0;

  // See track::Memory.
  virtual std::optional<track::HostBlock> unfit_host_block(std::uint64_t address,
                                                           std::uint64_t end) = 0;

  virtual FindingId report(const Finding& finding) = 0;
  // For what happens only after the finding.
  virtual void add_to(FindingId finding, Role role, StackId stack) = 0;
  virtual void note_kernel(std::string_view symbol, Omission omission, std::string_view detail) = 0;
  virtual void note_unexplained_faults(std::string_view reason) = 0;
  // A mask of DriverNeeds.
  virtual void note_unmet(std::uint32_t needs) = 0;
  virtual void note_forced_failure(StackId stack) = 0;
  virtual void sample_device(int device, const driver::MemoryInfo& info, std::uint64_t tracked) = 0;
  virtual void sample_pool(int device, const driver::PoolUsage& usage, bool is_default) = 0;

  // Asks for events::Exit. CUDA must have started, so that it is told before CUDA shuts down.
  virtual void watch_exit() = 0;

  // Calls it every few hundredths of a second from now on, on a thread of its own. Returns
  // whether that could be started.
  virtual bool keep_calling(std::function<void()> work) = 0;
};

}  // namespace cuguard::checks
