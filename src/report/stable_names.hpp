// Names for frames that stay the same when a program is edited elsewhere and rebuilt.
#pragma once

#include "report/model.hpp"

namespace cuguard::report {

// The function, or the binary's file name if that is unknown. It has none of the characters that
// mean something in a suppression file.
std::string stable_name(const Frame& frame);

// Six hexadecimal digits for the code on the frame's line, whatever its spacing and comments.
// Empty without the source.
std::string line_mark(const Frame& frame);

// "load_weights@3fa2c1 <- main@77d0be", or without the marks.
std::string stable_signature(const Stack& stack, bool with_marks);

}  // namespace cuguard::report
