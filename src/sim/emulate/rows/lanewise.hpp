// Makes a row from a function of one thread's operands. Its signature says how they are read.
// It may take the instruction's Mode before them.
#pragma once

#include <cfenv>
#include <cmath>
#include <limits>

#include "arch/vectors.hpp"
#include "sim/emulate/table.hpp"
#include "sim/emulate/warp.hpp"

namespace cuguard::emulate {

using u16 = std::uint16_t;  // NOLINT(readability-identifier-naming): these are PTX's own names.
using u32 = std::uint32_t;  // NOLINT(readability-identifier-naming)
using u64 = std::uint64_t;  // NOLINT(readability-identifier-naming)
using s16 = std::int16_t;   // NOLINT(readability-identifier-naming)
using s32 = std::int32_t;   // NOLINT(readability-identifier-naming)
using s64 = std::int64_t;   // NOLINT(readability-identifier-naming)

template <class T>
T flushed(T value) {
  if constexpr (std::is_floating_point_v<T>) {
    if (std::abs(value) < std::numeric_limits<T>::min()) return std::copysign(T{0}, value);
  }
  return value;
}

template <class Function, bool kTakesMode, class... Operands>
class Lanewise {
 public:
  // A loop over all lanes, which the compiler turns into vector instructions.
  [[gnu::always_inline]] static void quickly(Warp& warp, const Instruction& instruction,
                                             Lanes lanes) {
    if (lanes != kAllLanes) return simply(warp, instruction, lanes);
    const Sources sources = sources_of(warp, instruction);
    const Mode mode = instruction.mode;
    Register results;
    for (unsigned lane = 0; lane < kLanes; ++lane) {
      results[lane] = to_bits(apply<false>(mode, sources, lane, kIndices));
    }
    warp.result(instruction.operands[0]) = results;
  }

  static void simply(Warp& warp, const Instruction& instruction, Lanes lanes) {
    const Sources sources = sources_of(warp, instruction);
    Register& results = warp.result(instruction.operands[0]);
    for_each_lane(lanes, [&](unsigned lane) {
      results[lane] = to_bits(apply<false>(instruction.mode, sources, lane, kIndices));
    });
  }

  // With the modifiers of real arithmetic.
  static void carefully(Warp& warp, const Instruction& instruction, Lanes lanes) {
    const Sources sources = sources_of(warp, instruction);
    const Mode mode = instruction.mode;
    Register& results = warp.result(instruction.operands[0]);
    constexpr std::array kDirections = {FE_TONEAREST, FE_TOWARDZERO, FE_DOWNWARD, FE_UPWARD,
                                        FE_TONEAREST};
    const arch::RoundingScope scope(kDirections[static_cast<unsigned>(mode.rounding)],
                                    mode.flushes);
    for_each_lane(lanes, [&](unsigned lane) {
      auto result = apply<true>(mode, sources, lane, kIndices);
      if constexpr (std::is_floating_point_v<decltype(result)>) {
        if (mode.flushes) result = flushed(result);
        if (mode.saturates) result = saturate(result);
      }
      results[lane] = to_bits(result);
    });
  }

 private:
  using Sources = std::array<const Bits*, sizeof...(Operands)>;
  static constexpr auto kIndices = std::index_sequence_for<Operands...>();

  [[gnu::always_inline]] static Sources sources_of(const Warp& warp,
                                                   const Instruction& instruction) {
    Sources sources;
    for (std::size_t i = 0; i < sources.size(); ++i) {
      sources[i] = warp.value(instruction.operands[i + 1]).data();
    }
    return sources;
  }

  template <class T, bool kMayFlush>
  [[gnu::always_inline]] static T read(const Mode& mode, Bits bits) {
    return kMayFlush && mode.flushes ? flushed(from_bits<T>(bits)) : from_bits<T>(bits);
  }

  template <bool kMayFlush, std::size_t... kIndex>
  [[gnu::always_inline]] static auto apply(const Mode& mode, const Sources& sources, unsigned lane,
                                           std::index_sequence<kIndex...> /*indices*/) {
    if constexpr (kTakesMode) {
      return Function()(mode, read<Operands, kMayFlush>(mode, sources[kIndex][lane])...);
    } else {
      return Function()(read<Operands, kMayFlush>(mode, sources[kIndex][lane])...);
    }
  }
};

template <class Function, class Result, class... Operands>
Lanewise<Function, false, Operands...> lanewise_for(Result (Function::*)(Operands...) const);
template <class Function, class Result, class... Operands>
Lanewise<Function, true, Operands...> lanewise_for(Result (Function::*)(const Mode&, Operands...)
                                                       const);

template <class Function>
using LanewiseOf = decltype(lanewise_for(&Function::operator()));

// For what most kernels spend their time on.
template <class Function>
Row hot(Function /*function*/) {
  return {LanewiseOf<Function>::quickly};
}

template <class Function>
Row plain(Function /*function*/) {
  return {LanewiseOf<Function>::simply};
}

// For a function that obeys the whole Mode by itself.
template <class Function>
Row modal(Function /*function*/) {
  return {LanewiseOf<Function>::simply, LanewiseOf<Function>::simply};
}

template <class Function>
Row hot_real(Function /*function*/) {
  return {LanewiseOf<Function>::quickly, LanewiseOf<Function>::carefully};
}

template <class Function>
Row real(Function /*function*/) {
  return {LanewiseOf<Function>::carefully, LanewiseOf<Function>::carefully};
}

}  // namespace cuguard::emulate
