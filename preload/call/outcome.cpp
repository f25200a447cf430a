#include "call/outcome.hpp"

#include <driver_types.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "device/driver.hpp"
#include "intercept/routing.hpp"
#include "text/quantities.hpp"
#include "text/strings.hpp"

namespace cuguard::preload {
namespace {

constinit std::atomic<int> process_with_cuda = 0;

std::string name_of_status(const Call& call, Status status) {
  const char* name = nullptr;
  if (call.layer() == Layer::driver) {
    driver().cuGetErrorName(static_cast<CUresult>(status), &name);
  } else if (const char* namer = call.function().api->status_namer) {
    const auto name_of = reinterpret_cast<const char* (*)(Status)>(call.sibling(namer));
    if (name_of != nullptr) name = name_of(status);
  }
  return name != nullptr ? name : fmt::format("status {}", status);
}

bool is_in_forked_child() { return process_with_cuda != 0 && process_with_cuda != getpid(); }

// Destructors and exit handlers do these in a child that never meant to use CUDA.
bool is_teardown_or_query(const Function& function) {
  constexpr auto kWords =
      std::to_array<std::string_view>({"Reset", "Unload", "Synchronize", "Query", "Get",
                                       "SetDevice", "SetCurrent", "Init", "Retain"});
  return function.releases || std::any_of(kWords.begin(), kWords.end(), [&](std::string_view word) {
           return contains(function.name, word);
         });
}

void report_fork_use(Call& call) {
  // Every later call fails for the same reason, so only the first place is reported.
  std::atomic<StackId>& first = per_session<std::atomic<StackId>>();
  StackId none = 0;
  if (is_teardown_or_query(call.function())) return;
  if (!first.compare_exchange_strong(none, call.stack()) && none != call.stack()) return;
  call.report(
      {Kind::fork_use,
       fmt::format("{} was called in a child that was forked after CUDA had started", call.api()),
       "fork before the first CUDA call, or start the child with exec (in Python, the "
       "'spawn' start method)"});
}

// Answers that programs ask for on purpose.
bool is_an_answer(const Call& call, Status status) {
  if (call.layer() == Layer::library) {
    // cuDNN refines its statuses within each thousand.
    const Status not_supported = call.function().api->not_supported;
    return status == not_supported ||
           (not_supported >= 1000 && status / 1000 == not_supported / 1000);
  }
  return status == CUDA_ERROR_NOT_READY || status == CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED ||
         is_shutdown(status);
}

void report_failed_call(Call& call, Status status) {
  const bool is_cuda = call.layer() != Layer::library;
  const bool has_no_gpu =
      is_cuda && (status == cudaErrorNoDevice || status == cudaErrorInsufficientDriver);
  const bool is_out_of_memory = is_cuda && status == CUDA_ERROR_OUT_OF_MEMORY;
  call.report({is_out_of_memory ? Kind::out_of_memory : Kind::api_error,
               fmt::format("{} failed with {}", call.api(), name_of_status(call, status)),
               has_no_gpu ? "run it on a machine with a GPU and its driver, or with --simulate"
                          : "correct the call, or check its result and handle the failure"});
}

void report_fault(Call& call, Status status) {
  runtime::Session& session = call.session();
  if (session.faults.is_dead()) return;
  auto finding = session.faults.note_fault(call.api(), name_of_status(call, status),
                                           status == CUDA_ERROR_ILLEGAL_ADDRESS);
  if (!finding) return;
  if (finding->stack() == 0) finding->with(cuguard::Role::here, call.stack());
  // Whoever hears of a fault first, a vendor library perhaps, it is the program's to know.
  if (annotations.ignoring == 0) session.report(*finding);
}

}  // namespace

bool kills_context(Status status) {
  constexpr auto kFaults = std::to_array<Status>(
      {CUDA_ERROR_ILLEGAL_ADDRESS, CUDA_ERROR_LAUNCH_TIMEOUT, CUDA_ERROR_ASSERT,
       CUDA_ERROR_HARDWARE_STACK_ERROR, CUDA_ERROR_ILLEGAL_INSTRUCTION,
       CUDA_ERROR_MISALIGNED_ADDRESS, CUDA_ERROR_INVALID_ADDRESS_SPACE, CUDA_ERROR_INVALID_PC,
       CUDA_ERROR_LAUNCH_FAILED});
  return std::find(kFaults.begin(), kFaults.end(), status) != kFaults.end();
}

bool is_shutdown(Status status) { return status == CUDA_ERROR_DEINITIALIZED; }

bool counts_as_release(Call& call, Status status) {
  return status == 0 || call.layer() == Layer::library || kills_context(status) ||
         is_shutdown(status);
}

bool is_teardown_after_fork(const Call& call) {
  return is_in_forked_child() && is_teardown_or_query(call.function());
}

void note_cuda_started() { process_with_cuda = getpid(); }

void judge_failure(Call& call, Status status) {
  if (call.layer() != Layer::library && kills_context(status)) {
    // A runtime passes the error on, under the name that its user knows.
    if (call.is_outermost() || call.parent()->layer() != Layer::runtime || call.is_vendors()) {
      report_fault(call, status);
    }
    return;
  }
  if (!call.is_outermost() || !call.is_judged() || call.is_explained()) return;
  if (is_in_forked_child()) {
    report_fork_use(call);
  } else if (status == call.function().api->not_supported &&
             call.real() == find_simulated(call.function().symbol)) {
    call.report({Kind::api_error, fmt::format("the simulated device does not model {}", call.api()),
                 "check this part of the program on a GPU"});
  } else if (call.is_written_by_user() && !call.session().faults.is_dead() &&
             !is_an_answer(call, status)) {
    report_failed_call(call, status);
  }
}

void report_out_of_memory(Call& call, const Resource& resource, std::uint64_t bytes) {
  constexpr std::size_t kMostHoldings = 64;
  Finding finding(
      Kind::out_of_memory,
      fmt::format("{} could not allocate {} of {}", call.api(), format_bytes(bytes), resource.name),
      "ask for less or free memory first, and check the call's result");
  finding.bytes = bytes;
  std::size_t available = 0;
  std::size_t total = 0;
  if (is_on_device(resource.space) && driver().cuMemGetInfo(&available, &total) == CUDA_SUCCESS) {
    const int device = current_device();
    const auto tracker = call.session().tracker.lock();
    const std::uint64_t tracked = tracker->sites.bytes_on(device);
    const std::uint64_t used = total - available;
    finding.holdings = tracker->sites.largest(device, kMostHoldings);
    finding.with(Fact::message, std::string(finding.facts.text(Fact::message)) +
                                    fmt::format(": device {} had {} free of {}; this process held "
                                                "{}, and contexts, pools and other "
                                                "processes {}",
                                                device, format_bytes(available),
                                                format_bytes(total), format_bytes(tracked),
                                                format_bytes(used - std::min(used, tracked))));
  }
  call.report(std::move(finding));
}

void report_late_free(Call& call, const track::Item& item) {
  call.report(track::finding_about(
      item, Kind::late_free,
      fmt::format("{} was given {} after CUDA had shut down", call.api(), track::describe(item)),
      "release it before main returns; a global object is destroyed too late to call CUDA"));
}

}  // namespace cuguard::preload
