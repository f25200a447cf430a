// What the checker knows about its process from the start: options, and where its own files are.
#pragma once

#include <string>

#include "core/installation.hpp"
#include "core/options.hpp"

namespace cuguard::runtime {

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

// One line on stderr that starts with "cuguard: ".
void say(std::string_view text);
[[noreturn]] void stop(std::string_view cause);

// Opens a library without adding its symbols to the program's: our own copy, else the system's.
void* open_private_library(const std::string& soname);

// The C library's dlsym, which the hook on it hides.
void* real_dlsym(void* handle, const char* name);
void* address_of_real_dlsym();

}  // namespace cuguard::runtime
