// The steps of an allocation, for the hooks that make blocks.
#pragma once

#include "call/call.hpp"

namespace cuguard::preload {

// After a call that made a block. Returns a copy of it.
track::Item add_block(Call& call, const Resource& resource, const track::Extent& extent,
                      int device);

// Forwards a call that allocates `size` bytes, unless it is one that has to fail.
Status forward_allocation(Call& call, const Resource& resource, std::uint64_t size);

// Reports an allocator that was given no place to put its result. Returns false then.
bool check_result_pointer(Call& call, std::uint64_t result);

}  // namespace cuguard::preload
