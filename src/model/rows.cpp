#include "model/rows.hpp"

#include <algorithm>

namespace cuguard {

void Rows::leave_out_padding(const Pitch& pitch) {
  Repeat rows{width_ / pitch.step, pitch.step};
  *this = of({start_, pitch.width}, {&rows, 1}).value_or(*this);
}

std::optional<Rows> Rows::of(const Range& first, std::span<Repeat> repeats) {
  std::ranges::sort(repeats, {}, &Repeat::step);
  Rows rows(first);
  std::size_t used = 0;
  for (const auto& [count, step] : repeats) {
    if (count == 1 || step == 0) continue;
    Repeat* inner = used != 0 ? &rows.repeats_.at(used - 1) : nullptr;
    if (inner == nullptr && step <= rows.width_) {
      rows.width_ += (count - 1) * step;
    } else if (inner != nullptr && step == inner->count * inner->step) {
      inner->count *= count;
    } else if (used < rows.repeats_.size() && step >= rows.end_ - rows.start_) {
      rows.repeats_.at(used++) = {count, step};
    } else {
      return std::nullopt;
    }
    rows.end_ += (count - 1) * step;
  }
  return rows;
}

std::optional<Range> Rows::run_from(std::uint64_t address) const {
  if (address >= end_) return std::nullopt;
  address = std::max(address, start_);
  const auto& [rows, slices] = repeats_;
  std::uint64_t row = start_;
  const auto skip = [&](const Repeat& repeat, std::uint64_t length) {
    if (address >= row + length) row += ((address - row - length) / repeat.step + 1) * repeat.step;
  };
  skip(slices, (rows.count - 1) * rows.step + width_);
  skip(rows, width_);
  const std::uint64_t first = std::max(address, row);
  return Range{first, row + width_ - first};
}

// This spares two strips of one image a walk over all their rows.
bool Rows::has_other_columns_than(const Rows& other) const {
  const std::uint64_t pitch = repeats_[0].step;
  if (pitch == 0 || pitch != other.repeats_[0].step || repeats_[1].step % pitch != 0 ||
      other.repeats_[1].step % pitch != 0) {
    return false;
  }
  const std::uint64_t shift = (other.start_ % pitch + pitch - start_ % pitch) % pitch;
  return shift >= width_ && shift + other.width_ <= pitch;
}

std::optional<Range> Rows::first_shared_with(const Rows& other) const {
  if (has_other_columns_than(other)) return std::nullopt;
  for (auto own = run_from(other.start_); own;) {
    const std::optional<Range> others = other.run_from(own->address);
    if (!others) break;
    if (others->address < own->end()) {
      return Range{others->address, std::min(own->end(), others->end()) - others->address};
    }
    own = run_from(others->address);
  }
  return std::nullopt;
}

}  // namespace cuguard
