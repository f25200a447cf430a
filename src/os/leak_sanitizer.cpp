#include "os/leak_sanitizer.hpp"

// Null unless the program has it.
[[gnu::weak, gnu::visibility("default")]] void ignore_object(std::uint64_t address) asm(
    "__lsan_ignore_object");

namespace cuguard {

bool has_leak_sanitizer() { return ignore_object != nullptr; }

void hide_from_leak_sanitizer(std::uint64_t address) {
  if (ignore_object != nullptr) ignore_object(address);
}

}  // namespace cuguard
