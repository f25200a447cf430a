// Declares the hooks that the API table names, and no others.
#pragma once

#include "intercept/function.hpp"

namespace cuguard::preload::hook {

#define CUGUARD_HOOK_NAME(name) Status name(Call& call);
#include "api/hook_names.inc"
#undef CUGUARD_HOOK_NAME

}  // namespace cuguard::preload::hook
