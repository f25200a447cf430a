// The most device memory that was held at one moment. Every renderer's peaks come from here.
#pragma once

#include <functional>

#include "report/curve.hpp"
#include "report/devices.hpp"

namespace cuguard::report {

// One process's peak is exact. That of several is as fine as their series: what they held within
// one bucket counts as held together.
struct Peak {
  std::uint64_t bytes = 0;
  std::uint64_t time = 0;     // Nanoseconds since 1970: the start of its bucket. Zero if unknown.
  std::size_t processes = 0;  // That held some of it.
};

struct Held {
  Curve curve;  // Its top is the peak.
  Peak peak;
};

// A run's memory on one clock. It refers to the report.
class RunMemory {
 public:
  explicit RunMemory(const Report& report);

  // Nanoseconds since 1970.
  [[nodiscard]] std::uint64_t start() const { return start_; }
  [[nodiscard]] std::uint64_t end() const { return end_; }

  // Device memory of all kinds. The shares of one process are one of its devices, or all of them.
  [[nodiscard]] Held held_by(std::span<const Share> shares) const;

  // The sum of a process's series that are wanted, cut off at `most`.
  [[nodiscard]] Curve sum_of(std::size_t process,
                             const std::function<bool(const ledger::Series&)>& is_wanted,
                             std::uint64_t most = UINT64_MAX) const;

 private:
  [[nodiscard]] Curve curve_on(const Share& share) const;

  const Report& report_;
  std::vector<std::uint64_t> ends_;  // By process.
  std::uint64_t start_ = 0;
  std::uint64_t end_ = 0;
};

// The highest that any one process of the rank reached.
std::map<int, std::uint64_t> peak_by_rank(const Report& report);

// "peak 3.0 MiB on device 0 (2 processes together)". Empty if no device was used.
std::string describe_peaks(const Report& report);

// "at the peak of use, 1.0 MiB in PyTorch's tensors (2.0 MiB reserved) and 0 B outside the pool".
// Empty if no framework's pool was seen.
std::string describe_pools(const Report& report);

}  // namespace cuguard::report
