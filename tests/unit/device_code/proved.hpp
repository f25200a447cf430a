// Asks for the proof of one launch.
#pragma once

#include "twins.hpp"

namespace cuguard::twin {

// Of a kernel whose first parameter points into a block, and whose others are numbers.
struct LaunchToProve {
  Geometry geometry;
  std::uint64_t before;
  std::uint64_t behind;
  std::vector<std::uint64_t> numbers;
  std::uint64_t misalignment = 0;
};

inline bool is_proved(const Twin& twin, const LaunchToProve& launch) {
  using proof::Argument;
  proof::Premises premises{launch.geometry, {}};
  for (const proof::Input& input : twin.prospect.slice.inputs) {
    if (input.parameter == kNone) {
      premises.arguments.push_back(twin.plan.origins[input.origin].as_argument());
    } else if (input.parameter == 0) {
      premises.arguments.push_back(
          {Argument::kAddress, launch.misalignment, 32, launch.before, launch.behind});
    } else {
      premises.arguments.push_back({Argument::kNumber, launch.numbers.at(input.parameter - 1)});
    }
  }
  return prove(twin.prospect.slice, premises).doubtful.empty();
}

}  // namespace cuguard::twin
