#pragma once

#include <rapidcheck.h>

#include <cstdlib>

namespace cuguard::test {

// RC_PARAMS in the environment gives another seed, or more programs.
template <class Property>
bool holds_for_random_programs(Property property) {
  // NOLINTNEXTLINE(concurrency-mt-unsafe): no other thread runs between tests.
  setenv("RC_PARAMS", "seed=1 max_success=200", 0);
  return rc::check(property);
}

}  // namespace cuguard::test
