// The hook tables, one for each family of functions. Each hooked function is in one of them.
#pragma once

#include <vector>

#include "intercept/function.hpp"

namespace cuguard::preload {

std::span<const Hook> allocation_hooks();
std::span<const Hook> context_hooks();
std::span<const Hook> copy_hooks();
std::span<const Hook> cudnn_backend_hooks();
std::span<const Hook> cudnn_compute_hooks();
std::span<const Hook> free_hooks();
std::span<const Hook> graph_hooks();
std::span<const Hook> launch_hooks();
std::span<const Hook> lookup_hooks();
std::span<const Hook> pointer_query_hooks();
std::span<const Hook> runtime_hooks();
std::span<const Hook> texture_hooks();
std::span<const Hook> virtual_memory_hooks();

inline std::vector<Hook> all_hooks() {
  std::vector<Hook> hooks;
  for (const std::span<const Hook> table :
       {allocation_hooks(), context_hooks(), copy_hooks(), cudnn_backend_hooks(),
        cudnn_compute_hooks(), free_hooks(), graph_hooks(), launch_hooks(), lookup_hooks(),
        pointer_query_hooks(), runtime_hooks(), texture_hooks(), virtual_memory_hooks()}) {
    hooks.insert(hooks.end(), table.begin(), table.end());
  }
  return hooks;
}

// Gives a function that is in no table the handler that its name and signature call for.
void attach_object_hook(Function& function);

// The handler for a cuDNN function that fills a descriptor in, or needs one that is filled in.
Handler cudnn_descriptor_handler(std::string_view name);

}  // namespace cuguard::preload
