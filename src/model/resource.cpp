#include "model/resource.hpp"

#include <array>

namespace cuguard {

std::string_view name_of(Space space) {
  constexpr std::array<std::string_view, kSpaceCount> kNames{
      "none",    "device", "stream-ordered", "managed", "array",
      "virtual", "pinned", "registered",     "tensor"};
  return kNames.at(static_cast<std::size_t>(space));
}

}  // namespace cuguard
