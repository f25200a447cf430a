#include "model/resource.hpp"

#include <array>

namespace cuguard {

std::string_view name_of(Space space) {
  constexpr std::array<std::string_view, kSpaceCount> kNames{
      "none", "device", "stream-ordered", "managed", "array", "virtual", "pinned", "registered"};
  return kNames.at(static_cast<std::size_t>(space));
}

std::string_view spoken_name(std::string_view symbol) {
  if (symbol.starts_with("__")) symbol.remove_prefix(2);
  if (symbol.ends_with("_ptds") || symbol.ends_with("_ptsz")) symbol.remove_suffix(5);
  // cuDNN's version suffixes are part of the name that users write.
  const std::size_t version = symbol.rfind("_v");
  if (version != std::string_view::npos && version + 3 == symbol.size() &&
      !symbol.starts_with("cudnn")) {
    symbol.remove_suffix(3);
  }
  return symbol;
}

}  // namespace cuguard
