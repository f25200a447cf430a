// Reads declarations of variables, which look the same in a unit, in a function and in its head.
#pragma once

#include "device_code/ptx/lexer.hpp"
#include "device_code/ptx/syntax.hpp"

namespace cuguard::ptx {

// From the space up to the first name. The size is that of one element.
Variable take_type(Lexer& lexer);

// A name of that type, with its dimensions and its initializer.
Variable take_variable(Lexer& lexer, Variable type);

}  // namespace cuguard::ptx
