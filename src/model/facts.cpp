#include "model/facts.hpp"

namespace cuguard {

std::uint64_t Facts::number(Fact fact) const {
  const auto* number = has(fact) ? std::get_if<std::uint64_t>(&values_.at(fact)) : nullptr;
  return number != nullptr ? *number : 0;
}

std::string_view Facts::text(Fact fact) const {
  const auto* text = has(fact) ? std::get_if<std::string>(&values_.at(fact)) : nullptr;
  return text != nullptr ? *text : std::string_view();
}

}  // namespace cuguard
