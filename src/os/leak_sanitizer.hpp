// For a program that is built with LeakSanitizer, which does not look into cuguard's arena.
#pragma once

#include <cstdint>

namespace cuguard {

bool has_leak_sanitizer();

// The heap block at `address`, to which only cuguard still points, is no leak of the program's.
void hide_from_leak_sanitizer(std::uint64_t address);

}  // namespace cuguard
