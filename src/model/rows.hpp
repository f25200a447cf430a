// The bytes that a copy or a tensor covers: rows of one width, repeated at up to two steps.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>

namespace cuguard {

struct Range {
  std::uint64_t address = 0;
  std::uint64_t size = 0;

  [[nodiscard]] std::uint64_t end() const { return address + size; }
};

// How a block from cudaMallocPitch is divided. Both are zero for any other.
struct Pitch {
  std::uint32_t width = 0;
  std::uint32_t step = 0;
};

class Rows {
 public:
  struct Repeat {
    std::uint64_t count = 1;
    std::uint64_t step = 0;

    bool operator==(const Repeat&) const = default;
  };

  Rows() = default;
  explicit Rows(const Range& range)
      : start_(range.address), end_(range.end()), width_(range.size) {}

  // Without the padding behind each row.
  Rows(const Range& block, const Pitch& pitch) : Rows(block) {
    if (pitch.step != 0) leave_out_padding(pitch);
  }

  // Sorts `repeats`. Nothing if they lie within each other, or take more than two steps.
  static std::optional<Rows> of(const Range& first, std::span<Repeat> repeats);

  bool operator==(const Rows&) const = default;

  [[nodiscard]] std::uint64_t start() const { return start_; }
  [[nodiscard]] std::uint64_t end() const { return end_; }
  [[nodiscard]] bool has_gaps() const { return end_ - start_ != width_; }

  // Rows with gaps are only known to cover themselves.
  [[nodiscard]] bool covers(const Rows& other) const {
    return has_gaps() ? *this == other : start_ <= other.start_ && other.end_ <= end_;
  }

  // The first run of bytes that both have.
  [[nodiscard]] std::optional<Range> first_shared_with(const Rows& other) const;

 private:
  void leave_out_padding(const Pitch& pitch);
  // What is left of the row that holds `address`, or else the next one.
  [[nodiscard]] std::optional<Range> run_from(std::uint64_t address) const;
  [[nodiscard]] bool has_other_columns_than(const Rows& other) const;

  std::uint64_t start_ = 0;
  std::uint64_t end_ = 0;
  std::uint64_t width_ = 0;
  std::array<Repeat, 2> repeats_ = {};  // Rows, and then slices of them.
};

}  // namespace cuguard
