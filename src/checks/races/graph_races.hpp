// Races among the nodes of a graph, and between its launches and other work.
#pragma once

#include "checks/call.hpp"

namespace cuguard::checks {

// Its state is State::races.
struct GraphRaces {
  static void on(Call& call, const events::AddNode& added);
  static void on(Call& call, const events::Instantiate& made);
  static void on(Call& call, const events::ChangeNode& change);
  static void on(Call& call, const events::EnableNode& change);
  static void after(Call& call, const events::LaunchGraph& launch);
  static void before(Call& call, const events::Destroy& destroy);
};

}  // namespace cuguard::checks
