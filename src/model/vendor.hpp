// Which shared libraries and symbols are NVIDIA's.
#pragma once

#include <string_view>

namespace cuguard {

inline constexpr std::string_view kSimulatorFile = "libcuguard_sim.so";
inline constexpr std::string_view kHeapLibraryFile = "libcuguard_heap.so";

// "cuDNN" for ".../libcudnn_ops.so.9"; empty for a library that is not a vendor's, and for the
// CUDA runtime and driver, which act for whoever called them.
std::string_view vendor_of_module(std::string_view path);

// A vendor library, the runtime or the driver.
bool is_nvidia_module(std::string_view path);

// The real driver, or the simulated one.
bool is_cuda_driver_module(std::string_view path);

inline bool is_runtime_symbol(std::string_view name) {
  return name.starts_with("cuda") || name.starts_with("__cuda");
}

}  // namespace cuguard
