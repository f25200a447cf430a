#pragma once

#include "hooks/hook.hpp"

namespace cuguard::preload {

// The columns of src/api/operands.inc.
enum class Descriptors { read, some, sets };
[[gnu::noinline]] Status compute(Call& call, Descriptors use, std::string_view text);

}  // namespace cuguard::preload
