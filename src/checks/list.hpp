// Every check, in the order in which they see each event.
//
// A check is a class with any of these for the events that it wants; see model/events.hpp.
//
//   void on(Call&, const Event&)  for one that is told
//   void before(Call&, Event&)    for one that is submitted; it may answer the call
//   bool retry(Call&, Event&)     after the call has failed: whether to make it again
//   void after(Call&, Event&)     when the call has its status, whoever gave it
//
// It is called from many threads at once, and reaches all else through Call::state.
#pragma once

#include <tuple>

namespace cuguard::checks {

using Checks = std::tuple<>;

}  // namespace cuguard::checks
