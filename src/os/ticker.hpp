// Work that is repeated on a thread of cuguard's own.
#pragma once

#include <chrono>
#include <functional>

namespace cuguard {

// The thread never ends, and takes none of the program's signals. Returns whether it has started.
bool repeat_for_ever(std::chrono::milliseconds period, std::function<void()> work);

}  // namespace cuguard
