// Keeps a user's text from ending a line, steering a terminal or reordering what stands beside it.
#pragma once

#include <string>
#include <string_view>

namespace cuguard {

// With control and bidirectional characters, and bytes that are not UTF-8, spelled out.
std::string printable(std::string_view text);

// The same value, with those characters as \u escapes.
std::string printable_json(std::string_view json);

}  // namespace cuguard
