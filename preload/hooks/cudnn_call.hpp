// What the hooks on cuDNN's two APIs share.
#pragma once

#include <cudnn.h>

#include "call/call.hpp"
#include "track/check_operand.hpp"

namespace cuguard::preload {

// Zero for a type whose elements are no whole bytes, or are vectors.
std::uint64_t element_size(cudnnDataType_t type);

// Reports what is wrong with the operand, if anything. Returns false then.
bool check_operand(Call& call, const track::Operand& operand);

// Forwards a call whose first parameter is a cuDNN handle, which only one thread may be inside.
Status forward_inside_handle(Call& call);

}  // namespace cuguard::preload
