#include "checks/kernels.hpp"

#include <fmt/format.h>

namespace cuguard::checks {

const track::Kernel* Kernels::look_up(std::uint64_t handle) {
  if (handle == 0) return nullptr;
  {
    const auto tables = tables_.lock();
    const auto known = tables->by_handle.find(handle);
    if (known != tables->by_handle.end()) return known->second;
  }
  const std::optional<driver::KernelLayout> layout = driver_.layout_of(handle);
  if (!layout) return nullptr;

  std::vector<track::Parameter> parameters;
  std::string key = layout->symbol;
  for (const auto& [offset, size] : layout->parameters) {
    parameters.push_back({offset, size});
    key += fmt::format(" {}+{}", offset, size);
  }
  const auto tables = tables_.lock();
  std::unique_ptr<track::Kernel>& kernel = tables->kernels[key];
  if (!kernel) kernel = std::make_unique<track::Kernel>(layout->symbol, std::move(parameters));
  return tables->by_handle[handle] = kernel.get();
}

void Kernels::forget_handles() {
  tables_->by_handle.clear();
  generation_.advance();
}

}  // namespace cuguard::checks
