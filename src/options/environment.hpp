// What the checker knows about its process from the start: options, and where its own files are.
#pragma once

#include <string>

#include "options/installation.hpp"
#include "options/options.hpp"

namespace cuguard {

struct Environment {
  Options options;
  Installation installation;
  std::string start_folder;  // Relative report paths count from here, wherever the program goes.
  std::string options_text;
  int first_pid = 0;
  std::uint64_t started = 0;  // Nanoseconds since 1970.

  [[nodiscard]] bool is_under_launcher() const { return !options.run.empty(); }
};

// Ends the process with one line if CUGUARD_OPTIONS is wrong.
const Environment& environment();

// Opens a library without adding its symbols to the program's: our own copy, else the system's.
void* open_private_library(const std::string& soname);

}  // namespace cuguard
