#pragma once

#include <rapidcheck.h>

#include <cstdint>
#include <cstdlib>

namespace cuguard::test {

// One of that many, counted from zero.
inline std::uint64_t pick(std::uint64_t count) {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange<std::uint64_t>(0, count));
}

// RC_PARAMS in the environment gives another seed, or more programs.
template <class Property>
bool holds_for_random_programs(Property property) {
  // NOLINTNEXTLINE(concurrency-mt-unsafe): no other thread runs between tests.
  setenv("RC_PARAMS", "seed=1 max_success=200", 0);
  return rc::check(property);
}

}  // namespace cuguard::test
