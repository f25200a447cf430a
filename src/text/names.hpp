// Shortens the qualified names of C++ functions.
#pragma once

#include <string>
#include <string_view>

namespace cuguard {

// For people: "train::lambda" for "train(int)::{lambda(float*)#1}::operator()", and "scale<...>"
// unless a template's arguments are short. If that is still long, the outer scopes go.
std::string short_name(std::string_view name);

// "scale" for "ops::scale<float>": all that debug information is sure to have of an inlined
// function.
std::string_view bare_name(std::string_view name);

}  // namespace cuguard
