// What was learnt about the frames of one ledger. Kept beside it, it makes a saved run readable
// without its binaries and sources.
#pragma once

#include <map>
#include <vector>

#include "symbolize/frame.hpp"

namespace cuguard::symbolize {

struct Names {
  // By the binary's identity and the offset.
  std::map<std::pair<std::string, std::uint64_t>, std::vector<Frame>> native;
  // By file and line.
  std::map<std::pair<std::string, std::uint32_t>, std::string> sources;

  // These throw Error.
  static Names load(const std::string& path);
  void save(const std::string& path) const;
};

}  // namespace cuguard::symbolize
