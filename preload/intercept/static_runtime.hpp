// Gives a statically linked CUDA runtime the same interception as a shared one.
#pragma once

#include "elf/modules.hpp"
#include "intercept/function.hpp"

namespace cuguard::preload {

// Redirects the runtime's entry points in each module that has not been examined yet.
void redirect_static_runtimes();

// Another function of the runtime that `binding` was redirected from. Null if it was not.
void* find_in_same_static_runtime(const Binding& binding, const char* symbol);

}  // namespace cuguard::preload
