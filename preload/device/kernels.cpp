#include "device/kernels.hpp"

#include <fmt/core.h>

#include "device/driver.hpp"
#include "text/hash.hpp"

namespace cuguard::preload {
namespace {

// Spares a launch the lock. An entry counts while its generation is the present one.
struct Recent {
  CUfunction function;
  const track::Kernel* kernel;
  std::uint64_t generation;
};
constinit thread_local std::array<Recent, 16> recent{};
constinit std::atomic<std::uint64_t> generation = 1;

}  // namespace

const track::Kernel* Kernels::describe(CUfunction function) {
  auto* const as_kernel = reinterpret_cast<CUkernel>(function);
  const char* symbol = nullptr;
  const bool is_function = driver().cuFuncGetName(&symbol, function) == CUDA_SUCCESS;
  if (!is_function && driver().cuKernelGetName(&symbol, as_kernel) != CUDA_SUCCESS) return nullptr;

  std::vector<track::Parameter> parameters;
  std::string key = symbol;
  for (track::Parameter next;; parameters.push_back(next)) {
    const std::size_t index = parameters.size();
    const CUresult status =
        is_function ? driver().cuFuncGetParamInfo(function, index, &next.offset, &next.size)
                    : driver().cuKernelGetParamInfo(as_kernel, index, &next.offset, &next.size);
    if (status != CUDA_SUCCESS) break;
    key += fmt::format(" {}+{}", next.offset, next.size);
  }
  const auto tables = tables_.lock();
  std::unique_ptr<track::Kernel>& kernel = tables->kernels[key];
  if (!kernel) kernel = std::make_unique<track::Kernel>(symbol, std::move(parameters));
  return tables->by_handle[reinterpret_cast<std::uintptr_t>(function)] = kernel.get();
}

const track::Kernel* Kernels::find(CUfunction function) {
  if (function == nullptr) return nullptr;
  const std::uint64_t now = generation.load(std::memory_order_acquire);
  const auto handle = reinterpret_cast<std::uintptr_t>(function);
  Recent& entry = recent[mix(0, handle) % recent.size()];
  if (entry.function == function && entry.generation == now) return entry.kernel;

  const track::Kernel* kernel = nullptr;
  if (const auto tables = tables_.lock(); tables->by_handle.contains(handle)) {
    kernel = tables->by_handle.at(handle);
  }
  if (kernel == nullptr) kernel = describe(function);
  if (kernel != nullptr) entry = {function, kernel, now};
  return kernel;
}

void Kernels::forget_handles() {
  tables_->by_handle.clear();
  ++generation;
}

track::Arguments arguments_of(void** parameters, void** extra) {
  if (parameters != nullptr) return {parameters, {}};
  const char* buffer = nullptr;
  std::size_t size = 0;
  for (; extra != nullptr && extra[0] != CU_LAUNCH_PARAM_END; extra += 2) {
    if (extra[0] == CU_LAUNCH_PARAM_BUFFER_POINTER) buffer = static_cast<const char*>(extra[1]);
    if (extra[0] == CU_LAUNCH_PARAM_BUFFER_SIZE && extra[1] != nullptr) {
      size = *static_cast<const std::size_t*>(extra[1]);
    }
  }
  return {nullptr, {buffer, buffer != nullptr ? size : 0}};
}

}  // namespace cuguard::preload
