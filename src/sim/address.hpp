#pragma once

#include <cuda.h>

namespace cuguard::sim {

inline CUdeviceptr address_of(const void* pointer) {
  return reinterpret_cast<CUdeviceptr>(pointer);
}

}  // namespace cuguard::sim
