#include "intercept/function.hpp"

#include <algorithm>

namespace cuguard::preload {

std::span<Function> functions_from(std::string_view prefix) {
  const auto start_of = [&](const Function& function) {
    return std::string_view(function.symbol).substr(0, prefix.size());
  };
  const auto rows = std::ranges::lower_bound(all_functions(), prefix, {}, start_of);
  return {rows, std::ranges::upper_bound(rows, all_functions().end(), prefix, {}, start_of)};
}

Function* find_function(std::string_view symbol) {
  const std::span<Function> rows = functions_from(symbol);
  if (rows.empty() || rows[0].symbol != symbol || rows[0].callee.effect == Effect::ignored) {
    return nullptr;
  }
  return rows.data();
}

const Function& version_in(const Function& newest, std::optional<int> release) {
  const Function* chosen = &newest;
  for (const Function* row = &newest; row->has_older_version; ++row) {
    const Function& older = row[1];
    if (release ? *release < row->since : older.stack_words > chosen->stack_words) chosen = &older;
  }
  return *chosen;
}

}  // namespace cuguard::preload
