#include "frameworks/frameworks.hpp"

#include <array>

namespace cuguard::preload {
namespace {

// A second copy of a framework is left alone.
struct Adapter {
  const Framework& framework;
  std::atomic<const elf::Module*> module = nullptr;
  std::atomic<bool> is_attached = false;
};

constinit std::array adapters{Adapter{kCuPy}, Adapter{kPyTorch}};

}  // namespace

void attach_frameworks(std::span<const elf::Module* const> modules) {
  for (auto& [framework, module, is_attached] : adapters) {
    for (const elf::Module* each : modules) {
      if (module != nullptr || !matches_glob(framework.binary, each->path)) continue;
      module = each;
      framework.note(PoolView::segments);
    }
    if (module != nullptr && module.load()->is_loaded && !is_attached) {
      is_attached = framework.attach(*module);
    }
  }
}

}  // namespace cuguard::preload
