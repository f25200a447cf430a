// What cuguard says for itself from inside a checked process.
#pragma once

#include <string_view>

namespace cuguard {

// One line on stderr that starts with "cuguard: ".
void say(std::string_view text);
[[noreturn]] void stop(std::string_view cause);

}  // namespace cuguard
