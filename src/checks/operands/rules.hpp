// The rules for the tensors and workspaces that a library call is given.
#pragma once

#include "checks/call.hpp"

namespace cuguard::checks {

struct Buffer {
  std::string_view name;
  std::uint64_t address = 0;
  std::uint64_t bytes = 0;
  const Shape* shape = nullptr;  // Null for a workspace.
  bool is_optional = false;
};

// Reports what is wrong with it, if anything. Returns false then.
bool check_buffer(Call& call, const Buffer& buffer);

}  // namespace cuguard::checks
