// The most device memory that a run held.
#pragma once

#include "report/model.hpp"

namespace cuguard::report {

// The highest that any one process reached.
std::map<int, std::uint64_t> peak_by_device(const Report& report);
std::map<int, std::uint64_t> peak_by_rank(const Report& report);

// "peak 1.0 MiB on device 0". Empty if no device was used.
std::string describe_peaks(const Report& report);

}  // namespace cuguard::report
