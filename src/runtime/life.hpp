// The start and the end of a checked process.
#pragma once

namespace cuguard::runtime {

// Call once, from the library's constructor. `hooks_come_first` is whether the loader finds our
// symbols before those of the libraries that they stand in for.
void begin_process(bool hooks_come_first);

class Session;

// From a signal's handler, for a process that is about to die.
void report_crash(Session& session);

}  // namespace cuguard::runtime
