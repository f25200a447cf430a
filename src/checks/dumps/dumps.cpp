#include "checks/dumps/dumps.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <thread>

#include "model/status.hpp"
#include "os/cancellation.hpp"
#include "os/local_socket.hpp"

namespace cuguard::checks {

void Dumps::start() {
  if (state_.driver.lacks(DriverNeed::fault_dumps)) stage_ = Stage::stopped;
  Stage stage = Stage::waiting;
  if (!stage_.compare_exchange_strong(stage, Stage::started)) return;
  const std::string& path = state_.settings.dump_path;
  // Without a reader, the driver would wait for ever.
  const bool is_ready =
      mkfifo(path.c_str(), 0600) == 0 && state_.host.keep_calling([this] { read_next(); });
  const std::string_view obstacle =
      is_ready ? state_.driver.start_dumps(path)
               : "it cannot make a named pipe beside its ledger, or a thread";
  if (obstacle.empty()) return;
  stage_ = Stage::stopped;
  unlink(path.c_str());
  state_.host.note_unexplained_faults(obstacle);
}

void Dumps::read_next() {
  pollfd pipe{open(state_.settings.dump_path.c_str(), O_RDONLY | O_CLOEXEC), POLLIN, 0};
  if (pipe.fd < 0) return;
  if (TEMP_FAILURE_RETRY(poll(&pipe, 1, -1)) > 0 && (pipe.revents & POLLIN) != 0) {
    dump_ = Dump::coming;
    launches.note_fault();
    std::optional<device_code::DumpedFault> fault =
        device_code::fault_in_dump(read_until_closed(pipe.fd));
    was_assertion_ = fault && fault->is_assertion;
    *fault_.lock() = std::move(fault);
    dump_ = Dump::read;
  }
  close(pipe.fd);
}

void Dumps::stop() {
  const Stage before = stage_.exchange(Stage::stopped);
  if (before == Stage::started) state_.driver.stop_dumps();
  if (before != Stage::stopped) {
    state_.host.note_unexplained_faults("the program has core dump settings of its own");
  }
}

bool Dumps::is_any_context_dead() {
  bool is_dead = state_.driver.fault() != status::success;
  state_.contexts.for_each([&](const track::Context& context) {
    const driver::ContextScope scope(state_.driver, context.id);
    is_dead = is_dead || (scope.is_entered() && state_.driver.fault() != status::success);
  });
  return is_dead;
}

Status Dumps::await_fault() {
  if (dump_ == Dump::none) return status::success;
  const NoCancellation no_cancellation;
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(30);
  while ((dump_ == Dump::coming || (dump_ == Dump::read && !is_any_context_dead())) &&
         std::chrono::steady_clock::now() < deadline) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  if (dump_ == Dump::read) state_.driver.await_end_of_dump();
  Dump read = Dump::read;
  dump_.compare_exchange_strong(read, Dump::past);
  return undisturbed(state_.driver.fault());
}

Status Dumps::undisturbed(Status status) {
  return status == status::launch_failed && was_assertion_ ? status::assertion : status;
}

bool Dumps::describe_fault(Finding& finding) {
  await_fault();
  std::optional<device_code::DumpedFault> fault = std::exchange(*fault_.lock(), std::nullopt);
  if (!fault || fault->kernel.empty()) return false;
  for (KernelFrame& frame : fault->frames) {
    frame.function = track::device_function_name(frame.function);
  }
  const LaunchLog::Match launch = launches.find(*fault);
  finding.stacks[Role::here] = launch.stack;
  finding.with(Use::kernel_fault)
      .with(Fact::kernel, track::Kernel(fault->kernel, {}).name)
      .with(Role::kernel, state_.host.add_kernel_stack(fault->frames))
      .with(Role::launched, launch.graph_launch);
  if (launch.others != 0) finding.with(Fact::other_launches, launch.others);
  if (fault->block) {
    finding.with(Fact::thread_block, fault->block->pack()).with(Fact::warp, fault->warp);
  }
  return true;
}

}  // namespace cuguard::checks
