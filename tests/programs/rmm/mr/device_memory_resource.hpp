// Stands in for the one class of RMM's that cuguard/rmm.hpp needs, so that the tests need no RMM.
#pragma once

#include <cuda_runtime_api.h>

// NOLINTBEGIN(readability-identifier-naming): the names are RMM's.
namespace rmm {

using cuda_stream_view = cudaStream_t;

namespace mr {

struct device_memory_resource {
  virtual ~device_memory_resource() = default;

  void* allocate(cuda_stream_view stream, std::size_t bytes) { return do_allocate(bytes, stream); }
  void deallocate(cuda_stream_view stream, void* piece, std::size_t bytes) noexcept {
    do_deallocate(piece, bytes, stream);
  }

  virtual void* do_allocate(std::size_t bytes, cuda_stream_view stream) = 0;
  virtual void do_deallocate(void* piece, std::size_t bytes, cuda_stream_view stream) noexcept = 0;
};

}  // namespace mr
}  // namespace rmm
// NOLINTEND(readability-identifier-naming)
