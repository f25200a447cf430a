#pragma once

namespace cuguard::preload {

// These look up the functions that our hooks on the C and C++ libraries pass calls on to. They must
// run before any dlsym fails: the loader frees its last error message when it is next used, and a
// first look-up from inside that free would free the message twice.
void find_next_free();
void find_next_libc_functions();

}  // namespace cuguard::preload
