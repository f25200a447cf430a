// What is known of all that a register ever holds, and how arithmetic changes that.
#pragma once

#include <boost/container/static_vector.hpp>

#include "device_code/twin/plan.hpp"

namespace cuguard::twin {

struct Value {
  static constexpr std::size_t kMostOrigins = 4;
  static constexpr unsigned kAllZeros = 63;

  static Value constant(std::int64_t number);
  // A number that is no address, with this many low bits that are zero.
  static Value number(unsigned zeros = 0);
  static Value opaque();
  static Value at(Index origin, bool is_pointer);

  bool operator==(const Value&) const = default;

  [[nodiscard]] bool has_origin() const { return !origins.empty(); }
  [[nodiscard]] std::optional<std::int64_t> as_constant() const {
    return has_origin() ? std::nullopt : exact;
  }
  // Of the value itself, whatever its origin holds.
  [[nodiscard]] unsigned own_zeros() const { return has_origin() ? 0 : zeros; }

  bool is_set = false;
  bool is_opaque = false;    // It may be an address from anywhere, and has no origins.
  bool is_distance = false;  // Between two origins: adding it may lead from one to the other.
  bool is_pointer = false;   // Otherwise its origins may be integers, which look the same.
  boost::container::static_vector<Index, kMostOrigins> origins = {};  // In order.

  // These are of its distance from the origin, if it has one.
  unsigned zeros = 0;
  std::optional<std::int64_t> exact = {};
};

// One or the other. A value that is not set yet changes nothing.
Value either(const Value& a, const Value& b);

Value sum(const Value& a, const Value& b);
Value difference(const Value& a, const Value& b);
Value product(const Value& a, const Value& b);
Value masked(const Value& a, const Value& b);
// For `or` and `xor`, by which addresses are swizzled.
Value mixed(const Value& a, const Value& b);

}  // namespace cuguard::twin
