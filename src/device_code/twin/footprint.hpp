// What a kernel does to the memory that it is given, as far as its PTX says.
#pragma once

#include <boost/container/small_vector.hpp>

#include "device_code/twin/plan.hpp"
#include "device_code/twin/switches.hpp"
#include "model/stream_checks.hpp"

namespace cuguard::twin {

struct Footprint {
  struct Use {
    bool operator==(const Use&) const = default;
    [[nodiscard]] bool is_made_with(std::uint64_t holding) const {
      return (needs & ~holding) == 0 && (excludes & holding) == 0;
    }

    boost::container::small_vector<Index, 1> origins;  // It goes through one of these.
    Action action;
    bool raises_flag = false;  // By an atomic or volatile store.
    // It is made only if these switches hold, and the next do not. Each has a bit.
    std::uint64_t needs = 0;
    std::uint64_t excludes = 0;
  };

  std::vector<Origin> origins;  // The parameters and variables that it goes through.
  std::vector<Use> uses;
  std::vector<Switch> switches;
  // It waits if it polls. It signals if it may raise a flag for the host, whatever its arguments.
  Link link;
};

// `units` were linked together, and there may be none. Throws Error.
Footprint footprint_of(std::span<const ptx::Unit* const> units, std::string_view kernel);

}  // namespace cuguard::twin
