// A texture or surface that is made of freed memory.
#pragma once

#include "checks/call.hpp"
#include "checks/findings.hpp"

namespace cuguard::checks {

struct Views {
  static void on(Call& call, const events::View& view) {
    const track::Place place = locate(view.address, call.state());
    if (place.where == Where::freed) {
      call.report(about(place.block, Kind::use_after_free, view.address));
    }
  }
};

}  // namespace cuguard::checks
