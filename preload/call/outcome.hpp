// What it means when a call fails.
#pragma once

#include "call/call.hpp"

namespace cuguard::preload {

void judge_failure(Call& call, Status status);

// Reports an allocation that found no room, with who holds the memory.
void report_out_of_memory(Call& call, const Resource& resource, std::uint64_t bytes);

// For the driver's and the runtime's statuses, which agree on these.
bool kills_context(Status status);
bool is_shutdown(Status status);

// Whether a release that CUDA answered with `status` did the program's part.
bool counts_as_release(Call& call, Status status);

// Reports a release that came after CUDA had shut down.
void report_late_free(Call& call, const track::Item& item);

// A call that a forked child makes on its way out, which is no reason to start checking it.
bool is_teardown_after_fork(const Call& call);

// The driver started in this process, so that its children cannot use it.
void note_cuda_started();

}  // namespace cuguard::preload
