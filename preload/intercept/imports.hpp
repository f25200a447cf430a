// Puts right what the loader binds wrongly because cuguard exports every function of CUDA's, or
// because a library was told to pass it over.
#pragma once

#include "elf/modules.hpp"

namespace cuguard::preload {

// Must come before the module's constructors. `is_plugin` is whether dlopen loaded it.
void mend_imports(const elf::Module& module, bool is_plugin);

// Makes one module call `replacement` in place of a function that it imports. Returns that
// function; or null, with nothing changed, if it has no such import.
void* divert_import(const elf::Module& module, const char* name, void* replacement);

}  // namespace cuguard::preload
