// The values that PTX writes out: floating-point numbers, and the initializers of variables.
#pragma once

#include <functional>
#include <string>

#include "device_code/ptx/syntax.hpp"
#include "sim/emulate/numbers.hpp"

namespace cuguard::emulate {

// Such as "0f3F800000" or "-1.5", as a number of that many bits. Throws Error.
Bits real_literal(std::string_view text, unsigned bits);

using AddressOf = std::function<std::uint64_t(std::string_view name)>;

// A variable's first bytes. Throws Error.
std::string initial_bytes(const ptx::Variable& variable, const AddressOf& address_of);

}  // namespace cuguard::emulate
