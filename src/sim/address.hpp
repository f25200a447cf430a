#pragma once

#include "toolkit/driver.hpp"

namespace cuguard::sim {

inline CUdeviceptr address_of(const void* pointer) {
  return reinterpret_cast<CUdeviceptr>(pointer);
}

}  // namespace cuguard::sim
