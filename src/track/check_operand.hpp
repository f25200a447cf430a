// The rules for the tensors and workspaces that a library call is given.
#pragma once

#include <boost/container/small_vector.hpp>

#include "track/place.hpp"

namespace cuguard::track {

using cuguard::Shape;

struct Operand {
  std::string_view name;
  std::uint64_t address = 0;
  std::uint64_t bytes = 0;
  const Shape* shape = nullptr;  // Null for a workspace.
  bool is_optional = false;
};

std::optional<Finding> check_operand(std::string_view api, const Operand& operand, Memory& memory);

}  // namespace cuguard::track
