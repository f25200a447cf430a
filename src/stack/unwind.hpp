// Walking the native stack.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "arch/return_slot.hpp"
#include "model/recorder.hpp"

namespace cuguard::stack {

using arch::ReturnSlot;

// libunwind's unw_backtrace. It is opened privately, because linking libunwind would put it in
// charge of the program's C++ exceptions.
using FastUnwinder = int (*)(void** addresses, int size);

// The return addresses from `first` outwards, innermost first. Boost.Stacktrace finds them without
// `fast`, and once a library that was in a stack has been unloaded: libunwind's cache is stale.
std::vector<std::uintptr_t> unwind(std::uintptr_t first, FastUnwinder fast);

// The slots that hold `addresses` in the present stack, starting with `first`. Empty if they are
// not all in plain, ascending stack memory, as across a signal frame. Slow.
std::vector<ReturnSlot> find_return_slots(ReturnSlot first,
                                          std::span<const std::uintptr_t> addresses);

}  // namespace cuguard::stack
