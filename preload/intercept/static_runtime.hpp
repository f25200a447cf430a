// Gives a statically linked CUDA runtime the same interception as a shared one.
#pragma once

#include "elf/modules.hpp"
#include "intercept/function.hpp"

namespace cuguard::preload {

// Is told of a binary whose runtime calls will not all be seen.
using UnseenHandler = void (*)(const std::string& module, const std::string& reason);

// Redirects the runtime's entry points in each module that has not been examined yet.
void redirect_static_runtimes(UnseenHandler on_unseen);

// Another function of the runtime that `binding` was redirected from. Null if it was not.
void* find_in_same_static_runtime(const Binding& binding, const char* symbol);

}  // namespace cuguard::preload
