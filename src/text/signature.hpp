// Takes C++ function names apart.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace cuguard {

// The symbol itself if it is not a mangled name.
std::string demangle(const std::string& symbol);

// Likewise for an entry of a symbol table, without the number that a compiler gives to a clone or a
// static variable, and the version that a linker adds.
std::string demangle_entry(std::string_view symbol);

std::string without_anonymous_namespaces(std::string_view name);

struct Signature {
  std::string name;  // Qualified, without the return type.
  std::vector<std::string> parameters;
};

// Reads a demangled name. One without a parameter list, as of an extern "C" function, is all name.
Signature parse_signature(std::string_view text);

bool is_data_pointer(std::string_view type);

}  // namespace cuguard
