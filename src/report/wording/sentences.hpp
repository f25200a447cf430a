// The words for each kind of finding, and the phrases that they share.
#pragma once

#include "report/wording/wording.hpp"

namespace cuguard::wording {

// "device memory (4.0 KiB from cudaMalloc)", "a stream (from cudaStreamCreate)".
std::string subject(const Facts& facts);

std::string variable_name(const Facts& facts);

// A message about a null pointer, with the failed allocation that it may be from.
Wording null_pointer(const Facts& facts, const std::string& message);

// What comes before the subject: "cudaMemcpy writes to", "parameter 2 of kernel fill points to".
std::string user(const Facts& facts);

// What follows a message about all of a process's memory. Empty if it had no framework's pool.
std::string pool_figures(const Facts& facts);

// What follows "pageable host memory, which".
std::string_view reach_of_gpu(const Finding& finding);

// "cudaMalloc had failed with cudaErrorMemoryAllocation".
std::string earlier_failure(const Facts& facts);

// releases.cpp
Wording double_free(const Finding& finding);
Wording mismatched_free(const Finding& finding);
Wording invalid_free(const Finding& finding);
Wording late_free(const Finding& finding);

// uses.cpp
Wording use_after_free(const Finding& finding);
Wording host_pointer(const Finding& finding);
Wording device_pointer_on_host(const Finding& finding);
Wording null_argument(const Finding& finding);
Wording copy_direction(const Finding& finding);
Wording copy_overlap(const Finding& finding);
Wording out_of_bounds(const Finding& finding);
Wording buffer_overrun(const Finding& finding);
Wording unset_descriptor(const Finding& finding);
Wording handle_race(const Finding& finding);
Wording uninitialized_download(const Finding& finding);

// kernels.cpp
Wording kernel_access(const Finding& finding);
std::string title_in_kernel(const Facts& facts);

// races.cpp
Wording stream_race(const Finding& finding);

// failures.cpp
Wording fork_use(const Finding& finding);
Wording out_of_memory(const Finding& finding);
Wording api_error(const Finding& finding);
Wording gpu_fault(const Finding& finding);

// holdings.cpp
Wording leak(const Finding& finding);
Wording cached(const Finding& finding);
Wording still_live(const Finding& finding);
Wording growth(const Finding& finding);
Wording over_budget(const Finding& finding);

}  // namespace cuguard::wording
