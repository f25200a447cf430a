// Keeps the code that a program loads, for the checks that read its PTX.
#pragma once

#include "checks/call.hpp"

namespace cuguard::checks {

// Its state is State::sources.
struct LoadedCode {
  static void on(Call& call, const events::LoadedCode& loaded);
  static void on(Call& call, const events::LibraryModule& module);
  static void on(Call& call, const events::LinkInput& input);
  static void on(Call& call, const events::LinkOutput& output);
  static void on(Call& call, const events::LinkEnded& ended);
  static void on(Call& call, const events::UnloadingCode& unload);
};

}  // namespace cuguard::checks
