#include "device_code/twin/value.hpp"

#include <bit>

namespace cuguard::twin {
namespace {

// Where the result could wrap around in 32 bits, it is not known.
std::optional<std::int64_t> if_small(std::int64_t number) {
  constexpr std::int64_t kLargest = std::int64_t{1} << 30;
  return number >= -kLargest && number <= kLargest ? std::optional(number) : std::nullopt;
}

Value moved(Value base, const Value& distance) {
  base.zeros = std::min(base.zeros, distance.own_zeros());
  const auto step = distance.as_constant();
  base.exact = base.exact && step ? if_small(*base.exact + *step) : std::nullopt;
  return base;
}

Value anywhere_in(Value value) {
  value.zeros = 0;
  value.exact.reset();
  return value;
}

}  // namespace

Value Value::constant(std::int64_t number) {
  Value value = Value::number(std::countr_zero(static_cast<std::uint64_t>(number)));
  value.exact = if_small(number);
  return value;
}

Value Value::number(unsigned zeros) {
  return {.is_set = true, .zeros = std::min(zeros, kAllZeros)};
}

Value Value::opaque() { return {.is_set = true, .is_opaque = true}; }

Value Value::at(Index origin, bool is_pointer) {
  Value value = constant(0);
  value.origins = {origin};
  value.is_pointer = is_pointer;
  return value;
}

Value either(const Value& a, const Value& b) {
  if (!a.is_set || !b.is_set) return a.is_set ? a : b;
  boost::container::static_vector<Index, 2 * Value::kMostOrigins> origins;
  std::ranges::set_union(a.origins, b.origins, std::back_inserter(origins));
  const bool is_opaque = a.is_opaque || b.is_opaque || origins.size() > Value::kMostOrigins;
  Value value = is_opaque ? Value::opaque() : Value::number(std::min(a.zeros, b.zeros));
  value.is_distance = a.is_distance || b.is_distance;
  if (is_opaque) return value;
  value.is_pointer = a.is_pointer || b.is_pointer;
  value.origins.assign(origins.begin(), origins.end());
  if (a.exact == b.exact && a.origins == b.origins) value.exact = a.exact;
  return value;
}

Value sum(const Value& a, const Value& b) {
  if (a.is_distance || b.is_distance) return either(Value::opaque(), either(a, b));
  if (a.is_pointer != b.is_pointer) return a.is_pointer ? moved(a, b) : moved(b, a);
  if (a.is_opaque || b.is_opaque) return Value::opaque();
  if (a.has_origin() && b.has_origin()) return anywhere_in(either(a, b));
  return a.has_origin() ? moved(a, b) : moved(b, a);
}

Value difference(const Value& a, const Value& b) {
  if (b.is_pointer) {
    Value value = Value::number();
    value.is_distance = a.origins != b.origins;
    return value;
  }
  const auto step = b.as_constant();
  if (step) return sum(a, Value::constant(-*step));
  return b.is_distance || b.is_opaque ? sum(a, b) : moved(a, b);
}

Value product(const Value& a, const Value& b) {
  if (a.is_pointer || b.is_pointer) return Value::opaque();
  const auto left = a.as_constant(), right = b.as_constant();
  if (left && right) return Value::constant(*left * *right);
  Value value = Value::number(a.own_zeros() + b.own_zeros());
  value.is_distance = a.is_distance || b.is_distance;
  return value;
}

Value masked(const Value& a, const Value& b) {
  // A mask that clears the high bits leaves no address. Shared memory has 24.
  constexpr std::int64_t kLargestIndexMask = 0xffff;
  for (const Value* mask : {&a, &b}) {
    const auto bits = mask->as_constant();
    if (bits && *bits >= 0 && *bits <= kLargestIndexMask) {
      return Value::number(std::max(a.own_zeros(), b.own_zeros()));
    }
  }
  Value value = anywhere_in(sum(a, b));
  if (!value.has_origin() && !value.is_opaque) value.zeros = std::max(a.zeros, b.zeros);
  return value;
}

Value mixed(const Value& a, const Value& b) {
  Value value = sum(a, b);
  value.exact.reset();
  return value;
}

}  // namespace cuguard::twin
