#include "intercept/registry.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <vector>

#include "hooks/hooks.hpp"
#include "text/hash.hpp"

// The linker's bounds of the section that CUGUARD_EXPORT fills.
extern cuguard::preload::Function* const kFirstFunction asm("__start_cuguard_functions");
extern cuguard::preload::Function* const kEndOfFunctions asm("__stop_cuguard_functions");

namespace cuguard::preload {
namespace {

class Registry {
 public:
  Registry() {
    const std::span<Function* const> functions(&kFirstFunction, &kEndOfFunctions);
    for (Function* function : functions) {
      function->name = spoken_name(function->symbol);
      function->exported.per_thread_stream = is_per_thread_symbol(function->symbol);
      function->is_lookup = function->name == "cuGetProcAddress";
      attach_object_hook(*function);
      by_hash_.emplace_back(hash_text(function->symbol), function);
    }
    std::sort(by_hash_.begin(), by_hash_.end());
    for (const Hook& hook : all_hooks()) attach(hook);
  }

  [[nodiscard]] Function* find(std::string_view symbol) const {
    const std::pair<std::uint64_t, Function*> key{hash_text(symbol), nullptr};
    const auto found = std::lower_bound(by_hash_.begin(), by_hash_.end(), key);
    return found != by_hash_.end() && found->second->symbol == symbol ? found->second : nullptr;
  }

 private:
  void attach(const Hook& hook) const {
    for (const std::string_view suffix : {"", "_ptds", "_ptsz"}) {
      Function* function = find(fmt::format("{}{}", hook.symbol, suffix));
      if (function == nullptr) continue;
      function->handler = hook.handler;
      function->rule = hook.rule;
    }
  }

  std::vector<std::pair<std::uint64_t, Function*>> by_hash_;
};

const Registry& registry() {
  static const auto* instance = new Registry();
  return *instance;
}

}  // namespace

void prepare_functions() { registry(); }

Function* find_function(std::string_view symbol) { return registry().find(symbol); }

bool is_per_thread_symbol(std::string_view symbol) {
  return symbol.ends_with("_ptds") || symbol.ends_with("_ptsz");
}

}  // namespace cuguard::preload
