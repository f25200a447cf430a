// setp and set. The Mode says which relations count, and how a predicate is combined with them.

#include "sim/emulate/rows/lanewise.hpp"

namespace cuguard::emulate {
namespace {

// The position of its bit in a set of Relations.
template <class T>
[[gnu::always_inline]] inline unsigned relate(T a, T b) {
  const unsigned ordered = unsigned{a >= b} + unsigned{a > b};
  if constexpr (std::is_floating_point_v<T>) return __builtin_isunordered(a, b) ? 3 : ordered;
  return ordered;
}

[[gnu::always_inline]] inline Bits combine(const Mode& mode, Bits holds, Bits predicate) {
  return Bits{mode.truth_table} >> (2 * (holds & 1) + (predicate & 1));
}

Bits compare_part(const Mode& mode, Bits a, Bits b, unsigned index) {
  const Type& type = mode.last_type;
  const auto real = [&](Bits packed) {
    const Bits part = type.part(packed, index);
    return real_of(mode.flushes ? flush_subnormal(part, type) : part, type);
  };
  return mode.relations >>
         (type.is_real() ? relate(real(a), real(b)) : relate(type.rank(a), type.rank(b)));
}

// The second result is for the upper halves of pairs, or else for the opposite relation.
void set_predicates(Warp& warp, const Instruction& instruction, Lanes lanes) {
  const Mode& mode = instruction.mode;
  for_each_lane(lanes, [&](unsigned lane) {
    const Bits a = warp.value(instruction.operands[1])[lane];
    const Bits b = warp.value(instruction.operands[2])[lane];
    const Bits c = warp.value(instruction.operands[3])[lane];
    const Bits first = compare_part(mode, a, b, 0);
    const Bits second = mode.last_type.count == 2 ? compare_part(mode, a, b, 1) : ~first;
    warp.result(instruction.operands[0])[lane] = combine(mode, first, c);
    warp.result(instruction.second_result)[lane] = combine(mode, second, c);
  });
}

// True is 1.0 in a real, and all ones in an integer.
Bits set_value(const Mode& mode, Bits a, Bits b, Bits c) {
  const Type& result = mode.first_type;
  const unsigned bits = result.bits * result.count / mode.last_type.count;
  const Bits truth = result.is_real() ? bits_of(1, result, Rounding::zero) : low_bits(bits);
  Bits packed = 0;
  for (unsigned i = 0; i < mode.last_type.count; ++i) {
    if ((combine(mode, compare_part(mode, a, b, i), c) & 1) != 0) packed |= truth << i * bits;
  }
  return packed;
}

template <class T>
Row comparison() {
  const Row row = hot([](const Mode& mode, T a, T b, Bits c) {
    return combine(mode, mode.relations >> relate(a, b), c);
  });
  return {row.plain, set_predicates};
}

}  // namespace

void add_comparison_rows(Table& table) {
  table.add("setp.{b,u}16", comparison<u16>());
  table.add("setp.{b,u}32", comparison<u32>());
  table.add("setp.{b,u}64", comparison<u64>());
  table.add("setp.s16", comparison<s16>());
  table.add("setp.s32", comparison<s32>());
  table.add("setp.s64", comparison<s64>());
  table.add("setp.f32", comparison<float>());
  table.add("setp.f64", comparison<double>());
  table.add("setp.{f16,f16x2,bf16,bf16x2}", {set_predicates, set_predicates});

  const Row set =
      modal([](const Mode& mode, Bits a, Bits b, Bits c) { return set_value(mode, a, b, c); });
  table.add("set.{u32,s32,f32,f16,bf16}.{b16,u16,s16,b32,u32,s32,b64,u64,s64,f32,f64}", set);
  table.add("set.{u16,s16,u32,s32,f16,bf16}.{f16,bf16}", set);
  table.add("set.{u32,s32,f16x2}.f16x2", set);
  table.add("set.{u32,s32,bf16x2}.bf16x2", set);
}

}  // namespace cuguard::emulate
