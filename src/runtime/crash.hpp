// Explains a CPU fault on CUDA memory, and then lets the program's own handling take its course.
// Where no other process would live to do so, it also has a crash reported.
#pragma once

#include <csignal>

namespace cuguard::runtime {

void install_crash_handler();

// sigaction as the program sees it: our handler stays in front of whatever it installs for a
// fault, and is never shown to it.
int change_signal_action(int signal, const struct sigaction* action, struct sigaction* previous);
bool is_watching_signal(int signal);

}  // namespace cuguard::runtime
