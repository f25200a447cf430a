// Other functions of the implementation that a call goes to.
#pragma once

#include "intercept/function.hpp"

namespace cuguard::preload {

// `real` is what `binding` led to. Null if that implementation has no such function.
void* find_sibling(const Binding& binding, void* real, const char* symbol);

// Which release that implementation is, as its API numbers them. Nothing if it does not say.
std::optional<int> release_of(const Binding& binding, void* real);

}  // namespace cuguard::preload
