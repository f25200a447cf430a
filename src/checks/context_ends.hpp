// A context takes its blocks, objects, captures and faults with it.
#pragma once

#include "checks/call.hpp"

namespace cuguard::checks {

struct ContextEnds {
  static void on(Call& call, const events::GreenContext& green) {
    call.state().contexts.add_green(green.context, green.primary);
  }

  static void on(Call& call, const events::ContextEnded& ended) {
    const track::CallSite site = call.call_site();
    call.state().tracker->lose_context(ended.context, site);
    call.state().contexts.end(ended.context);
  }
};

}  // namespace cuguard::checks
