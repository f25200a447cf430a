#pragma once

#include <unwind.h>

namespace cuguard {

// For a library that has an unwinder of its own. A cancelled thread is unwound by the system's,
// which leaves the cleanups in our frames to ours; and that aborts unless it has run before.
inline void start_own_unwinder() {
  _Unwind_Backtrace([](_Unwind_Context*, void*) { return _URC_END_OF_STACK; }, nullptr);
}

}  // namespace cuguard
