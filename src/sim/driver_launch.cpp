// The simulated driver: launches.

#include <fmt/format.h>

#include <cstring>

#include "sim/code.hpp"

using namespace cuguard::sim;

namespace {

CUresult check_geometry(State& state, Kernel& kernel, const CUDA_KERNEL_NODE_PARAMS_v3& launch) {
  const std::uint64_t threads =
      std::uint64_t{launch.blockDimX} * launch.blockDimY * launch.blockDimZ;
  if (threads == 0 || std::cmp_greater(threads, kernel.most_threads(state)) ||
      launch.gridDimX == 0 || launch.gridDimY == 0 || launch.gridDimZ == 0) {
    return fail(CUDA_ERROR_INVALID_VALUE,
                fmt::format("A launch needs at least one block, and from 1 to {} threads in each",
                            kernel.most_threads(state)));
  }
  if (launch.gridDimX > INT32_MAX || std::max(launch.gridDimY, launch.gridDimZ) > UINT16_MAX ||
      launch.blockDimZ > 64) {
    return fail(CUDA_ERROR_INVALID_VALUE,
                "The grid or the block is too large in one of its dimensions");
  }
  if (std::cmp_greater(launch.sharedMemBytes, kernel.most_dynamic_bytes(state))) {
    return fail(CUDA_ERROR_INVALID_VALUE,
                fmt::format("The kernel's attributes allow {} bytes of dynamic shared memory",
                            kernel.most_dynamic_bytes(state)));
  }
  return CUDA_SUCCESS;
}

// Null if there are none to be had.
std::shared_ptr<Arguments> copy_arguments(const Kernel& kernel,
                                          const CUDA_KERNEL_NODE_PARAMS_v3& launch) {
  const char* packed = nullptr;
  for (void** extra = launch.extra; extra != nullptr && *extra != CU_LAUNCH_PARAM_END; extra += 2) {
    if (*extra == CU_LAUNCH_PARAM_BUFFER_POINTER) packed = static_cast<const char*>(extra[1]);
  }
  if (!kernel.parameters.empty() && packed == nullptr && launch.kernelParams == nullptr) {
    return nullptr;
  }

  auto arguments = std::make_shared<Arguments>();
  for (const auto& [offset, size] : kernel.parameters) {
    arguments->bytes.resize(std::max(arguments->bytes.size(), offset + size));
  }
  for (const auto& [offset, size] : kernel.parameters) {
    const void* from =
        packed != nullptr ? packed + offset : launch.kernelParams[arguments->each.size()];
    arguments->each.push_back(std::memcpy(&arguments->bytes[offset], from, size));
  }
  return arguments;
}

CUresult launch(const CUDA_KERNEL_NODE_PARAMS& parameters, CUstream stream) {
  return submit(stream, describe_launch(parameters));
}

}  // namespace

CUresult cuguard::sim::prepare_launch(State& state, Work& work) {
  CUDA_KERNEL_NODE_PARAMS_v3& launch = work.description.kernel;
  if (launch.func == nullptr) {
    launch.func = reinterpret_cast<CUfunction>(std::exchange(launch.kern, nullptr));
  }
  auto* kernel = state.get<Kernel>(launch.func);
  if (kernel == nullptr) return CUDA_ERROR_INVALID_HANDLE;
  if (const CUresult status = check_geometry(state, *kernel, launch); status != CUDA_SUCCESS) {
    return status;
  }
  const std::shared_ptr<Arguments> arguments = copy_arguments(*kernel, launch);
  if (!arguments) return CUDA_ERROR_INVALID_VALUE;
  work.arguments = arguments;
  launch.kernelParams = arguments->each.data();
  launch.extra = nullptr;
  if (!settings().emulates) return CUDA_SUCCESS;

  work.run = [&state, launch, arguments, name = kernel->name] {
    // In a graph, its module may be gone by now.
    auto* loaded = state.get<Kernel>(launch.func);
    if (loaded != nullptr && loaded->name == name) execute(state, *loaded, launch, *arguments);
  };
  return CUDA_SUCCESS;
}

CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared,
                        CUstream stream, void** parameters, void** extra) {
  return launch({function, grid_x, grid_y, grid_z, block_x, block_y, block_z, shared, parameters,
                 extra, nullptr, nullptr},
                stream);
}

CUresult cuLaunchCooperativeKernel(CUfunction function, unsigned grid_x, unsigned grid_y,
                                   unsigned grid_z, unsigned block_x, unsigned block_y,
                                   unsigned block_z, unsigned shared, CUstream stream,
                                   void** parameters) {
  return launch({function, grid_x, grid_y, grid_z, block_x, block_y, block_z, shared, parameters,
                 nullptr, nullptr, nullptr},
                stream);
}

CUresult cuLaunchKernelEx(const CUlaunchConfig* c, CUfunction function, void** parameters,
                          void** extra) {
  return launch({function, c->gridDimX, c->gridDimY, c->gridDimZ, c->blockDimX, c->blockDimY,
                 c->blockDimZ, c->sharedMemBytes, parameters, extra, nullptr, nullptr},
                c->hStream);
}
