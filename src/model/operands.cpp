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

}  // namespace cuguard
