// Proves that accesses stay inside their arrays, in every thread of a launch. They need no check.
#pragma once

#include "device_code/proof/slice.hpp"
#include "model/kernel_checks.hpp"

namespace cuguard::proof {

// What is known of an Input.
struct Argument {
  enum Kind : std::uint8_t { kUnknown, kNumber, kAddress, kNarrowAddress };

  bool operator==(const Argument&) const = default;

  Kind kind = kUnknown;
  std::uint64_t value = 0;  // Of an address, only what it is beyond its alignment.
  std::uint64_t alignment = 1;
  std::uint64_t before = 0;  // How many bytes its array has on each side.
  std::uint64_t behind = 0;
};

// All that a proof rests on. It has no address, so it fits other blocks of the same sizes.
struct Premises {
  bool operator==(const Premises&) const = default;

  std::optional<Geometry> geometry;
  std::vector<Argument> arguments;  // By input.
};

struct Proof {
  std::vector<std::size_t> doubtful;  // The statements with a goal that is not proved, in order.
  std::uint64_t work = 0;             // In steps of a tenth of a microsecond, roughly.
};

// Past this, nothing counts as proved.
inline constexpr std::uint64_t kMostWork = 300'000;

Proof prove(const Slice& slice, const Premises& premises);

}  // namespace cuguard::proof
