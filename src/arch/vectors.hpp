// What the emulator needs from the CPU's vector unit.
#pragma once

#include <array>
#include <bit>
#include <cstdint>

// For a function that is only called if has_fma().
#define CUGUARD_WITH_FMA [[gnu::target("avx2,fma")]]

namespace cuguard::arch {

inline bool has_fma() { return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"); }

// An aligned access to one of these is indivisible on every CPU that has AVX.
using SixteenBytes [[gnu::vector_size(16), gnu::may_alias]] = std::uint64_t;

}  // namespace cuguard::arch
