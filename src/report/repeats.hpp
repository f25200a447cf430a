// Makes one finding of a bug in a kernel that many callers reach.
#pragma once

#include "report/model.hpp"

namespace cuguard::report {

// The first of each stays in its place, and takes the others' counts and ranks. Leave out what is
// suppressed beforehand, so that a suppressed caller hides no other.
void merge_repeats(std::vector<Finding>& findings);

}  // namespace cuguard::report
