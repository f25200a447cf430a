// All intercepted functions, by symbol.
#pragma once

#include "intercept/function.hpp"

namespace cuguard::preload {

// Attaches every hook, the first time. Call it before reading more of a Function than its symbol.
void prepare_functions();

// Null if the symbol is not intercepted.
Function* find_function(std::string_view symbol);

bool is_per_thread_symbol(std::string_view symbol);

}  // namespace cuguard::preload
