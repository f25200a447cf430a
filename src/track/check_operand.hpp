// The rules for the tensors and workspaces that a library call is given.
#pragma once

#include <boost/container/small_vector.hpp>

#include "track/place.hpp"

namespace cuguard::track {

struct Shape {
  using Sizes = boost::container::small_vector<std::int64_t, 5>;

  Sizes dimensions;
  Sizes strides;                   // In elements. Empty if the tensor is packed.
  std::uint64_t element_size = 0;  // Zero if unknown.

  // From the first element to the last. Zero if unknown.
  [[nodiscard]] std::uint64_t bytes() const;
};

struct Operand {
  std::string_view name;
  std::uint64_t address = 0;
  std::uint64_t bytes = 0;
  const Shape* shape = nullptr;  // Null for a workspace.
  bool is_optional = false;
};

std::optional<Finding> check_operand(std::string_view api, const Operand& operand, Memory& memory);

}  // namespace cuguard::track
