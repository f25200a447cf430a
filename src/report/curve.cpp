#include "report/curve.hpp"

#include <algorithm>

namespace cuguard::report {
namespace {

void extend(Curve& curve, std::uint64_t time, std::uint64_t bytes) {
  if (bytes != (curve.empty() ? 0 : curve.back().bytes)) curve.push_back({time, bytes});
}

}  // namespace

Curve curve_of(const ledger::Series& series, std::uint64_t start, std::uint64_t end) {
  Curve curve;
  const std::uint64_t last = std::min(series.last_bucket + 1, (end - start) / series.bucket_width);
  for (std::uint64_t bucket = 0; bucket <= last; ++bucket) {
    extend(curve, start + bucket * series.bucket_width,
           bucket <= series.last_bucket ? series.highest.at(bucket) : series.bytes);
  }
  extend(curve, end + 1, 0);
  return curve;
}

Curve total_of(std::span<const Curve> parts, std::uint64_t most) {
  // A fall is a rise that wraps around.
  std::vector<std::pair<std::uint64_t, std::uint64_t>> rises;
  for (const Curve& part : parts) {
    std::uint64_t before = 0;
    for (const Level& level : part) {
      rises.emplace_back(level.time, level.bytes - before);
      before = level.bytes;
    }
  }
  std::ranges::sort(rises);
  Curve sum;
  std::uint64_t bytes = 0;
  for (std::size_t i = 0; i < rises.size(); ++i) {
    const auto [time, rise] = rises[i];
    bytes += rise;
    if (i + 1 == rises.size() || rises[i + 1].first != time) {
      extend(sum, time, std::min(bytes, most));
    }
  }
  return sum;
}

Level top_of(const Curve& curve) {
  return curve.empty() ? Level{} : *std::ranges::max_element(curve, {}, &Level::bytes);
}

std::uint64_t highest_between(const Curve& curve, std::uint64_t from, std::uint64_t to) {
  auto level = std::ranges::upper_bound(curve, from, {}, &Level::time);
  std::uint64_t highest = level == curve.begin() ? 0 : std::prev(level)->bytes;
  for (; level != curve.end() && level->time <= to; ++level) {
    highest = std::max(highest, level->bytes);
  }
  return highest;
}

}  // namespace cuguard::report
