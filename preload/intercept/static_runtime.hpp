// Gives a statically linked CUDA runtime the same interception as a shared one.
#pragma once

#include "elf/modules.hpp"
#include "intercept/function.hpp"

namespace cuguard::preload {

// Is told of a binary whose runtime calls will not all be seen.
using UnseenHandler = void (*)(const std::string& module, const std::string& reason);

// Redirects the runtime's entry points, if the module has them. The loader's lock must be held.
void redirect_static_runtime(const elf::Module& module, UnseenHandler on_unseen);

// Frees what was made for modules that are gone. One that is back in the same place, which another
// thread can bring about unnoticed, is to be examined again.
void drop_unloaded_static_runtimes();

// Another function of the runtime that `binding` was redirected from. Null if it was not.
void* find_in_same_static_runtime(const Binding& binding, const char* symbol);

}  // namespace cuguard::preload
