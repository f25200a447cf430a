// What the hooks on copies share with those on a graph's nodes.
#pragma once

#include "hooks/hook.hpp"

namespace cuguard::preload {

Transfer transfer_of(Call& call, const CUDA_MEMCPY3D& copy);

}  // namespace cuguard::preload
