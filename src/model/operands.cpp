#include "model/operands.hpp"

namespace cuguard {

std::uint64_t Shape::bytes() const {
  std::uint64_t packed = 1;
  std::uint64_t last = 0;
  for (std::size_t i = 0; i < dimensions.size(); ++i) {
    const std::int64_t stride = i < strides.size() ? strides[i] : 0;
    if (dimensions[i] <= 0 || stride < 0) return 0;
    packed *= dimensions[i];
    last += static_cast<std::uint64_t>(dimensions[i] - 1) * stride;
  }
  return dimensions.empty() ? 0 : ((strides.empty() ? packed : last + 1) * element_bits + 7) / 8;
}

Touch touch_of(const Transfer& transfer, const Side& side, Action action) {
  const Range first{side.address + side.offset, transfer.width};
  std::array<Rows::Repeat, 2> repeats{
      {{transfer.height, side.pitch}, {transfer.depth, side.slice_pitch}}};
  return {Rows::of(first, repeats).value_or(Rows(first)), action};
}

// The commonest layout, which needs no sorting to show that it has no gaps.
bool Shape::is_packed_in_order() const {
  if (strides.size() != dimensions.size()) return false;
  std::uint64_t inner = 1;
  for (std::size_t i = dimensions.size(); i-- != 0; inner *= dimensions[i]) {
    if (dimensions[i] != 1 && static_cast<std::uint64_t>(strides[i]) != inner) return false;
  }
  return true;
}

Touch touch_of(const Operand& operand, const Shape& shape) {
  const Range whole{operand.address, shape.dimensions.empty() ? operand.bytes : shape.bytes()};
  const Touch touch{Rows(whole), operand.action, operand.share};
  if (whole.size == 0 || shape.strides.empty()) return touch;
  if (shape.element_bits % 8 == 0 && shape.is_packed_in_order()) return touch;
  const std::uint64_t element = shape.element_bits / 8;
  boost::container::small_vector<Rows::Repeat, 5> repeats;
  for (std::size_t i = 0; i < std::min(shape.dimensions.size(), shape.strides.size()); ++i) {
    repeats.push_back(
        {static_cast<std::uint64_t>(shape.dimensions[i]), shape.strides[i] * element});
  }
  const std::optional<Rows> rows =
      element != 0 ? Rows::of({whole.address, element}, {repeats.data(), repeats.size()})
                   : std::nullopt;
  return rows ? Touch{*rows, touch.action, touch.share}
              : Touch{touch.rows, touch.action, std::max(touch.share, Share::some)};
}

}  // namespace cuguard
