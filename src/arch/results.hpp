// How a function gives back an object that does not fit in registers.
#pragma once

namespace cuguard::arch {

// The caller passes the place for the result before all else, even `this`, and gets it back.
template <class Result, class... Parameters>
using ReturnsInMemory = Result*(Result* result, Parameters...);

}  // namespace cuguard::arch
