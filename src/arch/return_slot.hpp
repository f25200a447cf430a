// Where a call leaves its return address.
#pragma once

#include <cstdint>

namespace cuguard::arch {

// A trace starts at the slot of the call that enters cuguard.
using ReturnSlot = const std::uintptr_t*;

// `frame` is a function's canonical frame address.
inline ReturnSlot slot_below(const void* frame) { return static_cast<ReturnSlot>(frame) - 1; }

}  // namespace cuguard::arch

// That of the function in which this stands.
#define CUGUARD_RETURN_SLOT cuguard::arch::slot_below(__builtin_dwarf_cfa())
