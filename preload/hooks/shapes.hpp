// Asks a library what one of its descriptors describes: it knows of every way to set one.
#pragma once

// Before cudnn.h, which includes the runtime's header.
#include "toolkit/runtime.hpp"

#include <cudnn.h>

#include "hooks/call.hpp"

namespace cuguard::preload {

// Zero if it is not known.
std::uint64_t element_bits(cudnnDataType_t type);

// It has no dimensions if the descriptor was never set.
Shape read_shape(const Call& call, const Handle& descriptor);

}  // namespace cuguard::preload
