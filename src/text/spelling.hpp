// Finds what a mistyped word was meant to be.
#pragma once

#include <span>
#include <string>
#include <string_view>

namespace cuguard {

// "; did you mean PREFIXname?" for the candidate nearest to `word`, or nothing if none is near.
std::string suggestion(std::string_view word, std::span<const std::string_view> candidates,
                       std::string_view prefix = "");

}  // namespace cuguard
