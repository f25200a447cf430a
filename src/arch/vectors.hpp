// What the emulator needs from the CPU's vector unit.
#pragma once

#include <xmmintrin.h>

#include <cstdint>

// For a function that is only called if has_fma().
#define CUGUARD_WITH_FMA [[gnu::target("avx2,fma")]]

namespace cuguard::arch {

inline bool has_fma() { return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"); }

// An aligned access to one of these is indivisible on every CPU that has AVX.
using SixteenBytes [[gnu::vector_size(16), gnu::may_alias]] = std::uint64_t;

// While it lives, results are rounded in that direction, such as FE_UPWARD. With `flushes`, one
// that is tiny after rounding becomes zero, which is the GPU's rule too.
class RoundingScope {
 public:
  RoundingScope(int direction, bool flushes)
      : changes_(direction << 3 | (flushes ? _MM_FLUSH_ZERO_ON : 0)) {
    if (changes_ != 0) _mm_setcsr(_MM_MASK_MASK | changes_);
  }
  ~RoundingScope() {
    if (changes_ != 0) _mm_setcsr(_MM_MASK_MASK);
  }
  RoundingScope(const RoundingScope&) = delete;
  RoundingScope& operator=(const RoundingScope&) = delete;

 private:
  const unsigned changes_;
};

}  // namespace cuguard::arch
