#include "checks/dumps/dumps.hpp"

#include <unistd.h>

#include <thread>

#include "model/status.hpp"
#include "os/cancellation.hpp"
#include "os/mapped_file.hpp"

namespace cuguard::checks {

void Dumps::start() {
  Stage stage = Stage::waiting;
  if (!stage_.compare_exchange_strong(stage, Stage::started)) return;
  const std::string_view obstacle = state_.driver.start_dumps(state_.settings.dump_path);
  if (obstacle.empty()) return;
  stage_ = Stage::stopped;
  state_.host.note_unexplained_faults(obstacle);
}

void Dumps::stop() {
  const Stage before = stage_.exchange(Stage::stopped);
  if (before == Stage::started) state_.driver.stop_dumps();
  if (before != Stage::stopped)
    state_.host.note_unexplained_faults("the program has core dump settings of its own");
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
  const std::string& path = state_.settings.dump_path;
  if (stage_ == Stage::waiting || access(path.c_str(), F_OK) != 0) {
    return has_read_one_ ? undisturbed(state_.driver.fault()) : status::success;
  }
  const NoCancellation no_cancellation;
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(30);
  while (!is_any_context_dead() && std::chrono::steady_clock::now() < deadline) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  // Another thread may have taken it meanwhile.
  if (const auto fault = fault_.lock(); access(path.c_str(), F_OK) == 0) {
    *fault = device_code::fault_in_dump(MappedFile(path).bytes());
    was_assertion_ = *fault && (*fault)->is_assertion;
    has_read_one_ = true;
    unlink(path.c_str());
  }
  return undisturbed(state_.driver.fault());
}

Status Dumps::undisturbed(Status status) {
  return status == status::launch_failed && was_assertion_ ? status::assertion : status;
}

std::optional<device_code::DumpedFault> Dumps::take_fault() {
  await_fault();
  return std::exchange(*fault_.lock(), std::nullopt);
}

}  // namespace cuguard::checks
