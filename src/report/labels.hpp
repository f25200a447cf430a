// Names sites in one line each. The innermost frame will not do for the callers of one wrapper.
#pragma once

#include "report/model.hpp"

namespace cuguard::report {

struct Unlabelled {
  const Stack* stack;
  std::string kind = {};  // What else will be said of it.
};

// For each: its innermost frame, and each further one at which it parts from another of its kind.
std::vector<Frames> label_sites(const std::vector<Unlabelled>& sites);

// "allocate pool.h:9 <- load model.cu:41".
std::string describe_label(const Frames& label);

}  // namespace cuguard::report
