// What the hooks on cuDNN's two APIs share.
#pragma once

#include <cudnn.h>

#include <cstdint>

namespace cuguard::preload {

// Zero for a type whose elements are no whole bytes, or are vectors.
constexpr std::uint64_t element_size(cudnnDataType_t type) {
  switch (type) {
    case CUDNN_DATA_DOUBLE:
    case CUDNN_DATA_INT64:
      return 8;
    case CUDNN_DATA_FLOAT:
    case CUDNN_DATA_INT32:
      return 4;
    case CUDNN_DATA_HALF:
    case CUDNN_DATA_BFLOAT16:
      return 2;
    case CUDNN_DATA_INT8:
    case CUDNN_DATA_UINT8:
    case CUDNN_DATA_FP8_E4M3:
    case CUDNN_DATA_FP8_E5M2:
      return 1;
    default:
      return 0;
  }
}

}  // namespace cuguard::preload
