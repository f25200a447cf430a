// Turns the program's calls of free, delete and munmap into events.
#pragma once

#include <cstddef>

#include "arch/return_slot.hpp"

namespace cuguard::preload {

// Returns whether the call may go ahead.
bool tell_release(const void* pointer, const char* name, arch::ReturnSlot origin) noexcept;

void tell_unmap(const void* address, std::size_t size, arch::ReturnSlot origin) noexcept;

}  // namespace cuguard::preload
