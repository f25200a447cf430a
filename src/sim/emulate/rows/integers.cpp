// Integer arithmetic.

#include <algorithm>

#include "sim/emulate/rows/lanewise.hpp"

namespace cuguard::emulate {
namespace {

__extension__ using Int128 = __int128;
__extension__ using Unsigned128 = unsigned __int128;

template <class T>
u64 high_product(T a, T b) {
  using Wide = std::conditional_t<std::is_signed_v<T>, Int128, Unsigned128>;
  return static_cast<u64>(Wide{a} * b >> 8 * sizeof(T));
}

s64 clamp_to_s32(s64 value) { return std::clamp<s64>(value, INT32_MIN, INT32_MAX); }

// Dividing by zero gives all ones on hardware.
template <class T>
u64 quotient(T a, T b) {
  if (b == 0) return ~u64{0};
  if (std::is_signed_v<T> && b == static_cast<T>(-1)) return -static_cast<u64>(a);
  return a / b;
}

template <class T>
u64 remainder_of(T a, T b) {
  return b == 0 ? ~u64{0} : static_cast<u64>(a) - quotient(a, b) * static_cast<u64>(b);
}

template <class T>
u64 distance(T a, T b) {
  return static_cast<u64>(std::max(a, b)) - static_cast<u64>(std::min(a, b));
}

// Those for which it matters whether T is signed.
template <class T>
void add_ordered_rows(Table& table) {
  const auto add = [&](std::string_view name, const Row& row) {
    table.add(std::string(name) + (std::is_signed_v<T> ? ".s#" : ".u#"), row, 8 * sizeof(T));
  };
  add("mul.hi", plain([](T a, T b) { return high_product(a, b); }));
  add("mad.hi", plain([](T a, T b, u64 c) { return high_product(a, b) + c; }));
  add("div", plain([](T a, T b) { return quotient(a, b); }));
  add("rem", plain([](T a, T b) { return remainder_of(a, b); }));
  add("min", plain([](T a, T b) { return std::min(a, b); }));
  add("max", plain([](T a, T b) { return std::max(a, b); }));
  add("sad", plain([](T a, T b, u64 c) { return distance(a, b) + c; }));
  if constexpr (sizeof(T) < 8) {
    add("{mul,mad}.wide",
        hot([](T a, T b, u64 c) { return static_cast<u64>(a) * static_cast<u64>(b) + c; }));
  }
  if constexpr (std::is_signed_v<T>) add("abs", plain([](T a) { return distance(a, T{0}); }));
}

// A subtraction adds the complement, so it carries unless it borrows.
enum class Chained { sum, difference, low_product, high_product };

template <Chained kKind, bool kTakesCarry, bool kGivesCarry>
void chain(Warp& warp, const Instruction& instruction, Lanes lanes) {
  const Type type = instruction.mode.last_type;
  const Bits mask = low_bits(type.bits);
  Register& carries = warp.result(kCarry);
  for_each_lane(lanes, [&](unsigned lane) {
    Bits a = warp.value(instruction.operands[1])[lane];
    Bits b = warp.value(instruction.operands[2])[lane];
    if (kKind == Chained::low_product || kKind == Chained::high_product) {
      const auto widen = [&](Bits value) -> Unsigned128 {
        value = type.extend(value);
        return type.is_signed ? Int128{static_cast<s64>(value)} : Int128{value};
      };
      a = static_cast<Bits>(widen(a) * widen(b) >>
                            (kKind == Chained::high_product ? type.bits : 0));
      b = warp.value(instruction.operands[3])[lane];
    }
    constexpr bool kSubtracts = kKind == Chained::difference;
    const Unsigned128 total = Unsigned128{a & mask} + ((kSubtracts ? ~b : b) & mask) +
                              (kTakesCarry ? carries[lane] & 1 : Bits{kSubtracts});
    warp.result(instruction.operands[0])[lane] = static_cast<Bits>(total);
    if (kGivesCarry) carries[lane] = static_cast<Bits>(total >> type.bits);
  });
}

template <Chained kKind>
void add_chained_rows(Table& table, const std::string& opcode, const std::string& half = "") {
  table.add(opcode + half + ".cc.{u,s}{32,64}", {chain<kKind, false, true>});
  table.add(opcode + "c" + half + ".{u,s}{32,64}", {chain<kKind, true, false>});
  table.add(opcode + "c" + half + ".cc.{u,s}{32,64}", {chain<kKind, true, true>});
}

s64 product_of_24_bits(const Mode& mode, Bits a, Bits b) {
  const Type type{24, mode.last_type.is_signed};
  return static_cast<s64>(type.extend(a) * type.extend(b));
}

// Of the parts of `a`, each of that many bits, and the bytes of `b`.
Bits dot_product(const Mode& mode, std::uint8_t bits, Bits a, Bits b) {
  const Type left{bits, mode.first_type.is_signed};
  const Type right{8, mode.last_type.is_signed};
  Bits sum = 0;
  for (unsigned i = 0; i < 32U / bits; ++i) {
    sum += left.extend(left.part(a, i)) * right.extend(right.part(b, i));
  }
  return sum;
}

template <class Combine>
Bits by_parts(const Type& type, Bits a, Bits b, Combine combine) {
  Bits packed = 0;
  for (unsigned i = 0; i < type.count; ++i) {
    const s64 part = combine(static_cast<s64>(type.extend(type.part(a, i))),
                             static_cast<s64>(type.extend(type.part(b, i))));
    packed |= type.part(part, 0) << i * type.bits;
  }
  return packed;
}

template <std::uint8_t kBits>
void add_distance_rows(Table& table, const std::string& opcode) {
  static constexpr auto kDistances = [](const Mode& mode, Bits a, Bits b) {
    const Type type{kBits, mode.last_type.is_signed, 0, 0, 32 / kBits};
    return by_parts(type, a, b, distance<s64>);
  };
  table.add(opcode + ".{u32.u32.u32,u32.s32.s32,s32.s32.s32}", plain(kDistances));
  table.add(opcode + ".add.{u32.u32.u32,u32.s32.s32,s32.s32.s32}",
            plain([](const Mode& mode, Bits a, Bits b, Bits sum) {
              const Bits all = kDistances(mode, a, b);
              for (unsigned i = 0; i < 32 / kBits; ++i) sum += Type{kBits}.part(all, i);
              return sum;
            }));
}

void add_packed_rows(Table& table) {
  table.add("add.{u,s}16x2", plain([](const Mode& mode, Bits a, Bits b) {
              return by_parts(mode.last_type, a, b, std::plus());
            }));
  table.add("min.{u16x2,s16x2,relu.s16x2,relu.s32}", modal([](const Mode& mode, Bits a, Bits b) {
              return by_parts(mode.last_type, a, b, [&](s64 x, s64 y) {
                return std::max(std::min(x, y), mode.rectifies ? 0 : INT64_MIN);
              });
            }));
  table.add("max.{u16x2,s16x2,relu.s16x2,relu.s32}", modal([](const Mode& mode, Bits a, Bits b) {
              return by_parts(mode.last_type, a, b, [&](s64 x, s64 y) {
                return std::max({x, y, mode.rectifies ? 0 : INT64_MIN});
              });
            }));
  table.add("dp4a.{u,s}32.{u,s}32", plain([](const Mode& mode, Bits a, Bits b, Bits c) {
              return dot_product(mode, 8, a, b) + c;
            }));
  table.add("dp2a.lo.{u,s}32.{u,s}32", plain([](const Mode& mode, Bits a, Bits b, Bits c) {
              return dot_product(mode, 16, a, b) + c;
            }));
  table.add("dp2a.hi.{u,s}32.{u,s}32", plain([](const Mode& mode, Bits a, Bits b, Bits c) {
              return dot_product(mode, 16, a, b >> 16) + c;
            }));
  add_distance_rows<8>(table, "vabsdiff4");
  add_distance_rows<16>(table, "vabsdiff2");
}

}  // namespace

// An operand that is not there is zero, so a product is a multiply-add.
void add_integer_rows(Table& table) {
  table.add("add.{u,s}{16,32,64}", hot([](u64 a, u64 b) { return a + b; }));
  table.add("sub.{u,s}{16,32,64}", hot([](u64 a, u64 b) { return a - b; }));
  table.add("neg.s{16,32,64}", hot([](u64 a) { return -a; }));
  table.add("{mul,mad}.lo.{u,s}{16,32}", hot([](u32 a, u32 b, u64 c) { return u64{a} * b + c; }));
  table.add("{mul,mad}.lo.{u,s}64", hot([](u64 a, u64 b, u64 c) { return a * b + c; }));
  add_ordered_rows<u16>(table);
  add_ordered_rows<s16>(table);
  add_ordered_rows<u32>(table);
  add_ordered_rows<s32>(table);
  add_ordered_rows<u64>(table);
  add_ordered_rows<s64>(table);

  table.add("add.sat.s32", plain([](s32 a, s32 b) { return clamp_to_s32(s64{a} + b); }));
  table.add("sub.sat.s32", plain([](s32 a, s32 b) { return clamp_to_s32(s64{a} - b); }));
  table.add("mad.hi.sat.s32",
            plain([](s32 a, s32 b, s32 c) { return clamp_to_s32((s64{a} * b >> 32) + c); }));
  table.add("{mul24,mad24}.lo.{u,s}32", plain([](const Mode& mode, Bits a, Bits b, s32 c) {
              return product_of_24_bits(mode, a, b) + c;
            }));
  table.add("{mul24,mad24}.hi.{u,s}32", plain([](const Mode& mode, Bits a, Bits b, s32 c) {
              return (product_of_24_bits(mode, a, b) >> 16) + c;
            }));
  table.add("mad24.hi.sat.s32", plain([](const Mode& mode, Bits a, Bits b, s32 c) {
              return clamp_to_s32((product_of_24_bits(mode, a, b) >> 16) + c);
            }));

  add_chained_rows<Chained::sum>(table, "add");
  add_chained_rows<Chained::difference>(table, "sub");
  add_chained_rows<Chained::low_product>(table, "mad", ".lo");
  add_chained_rows<Chained::high_product>(table, "mad", ".hi");
  add_packed_rows(table);
}

}  // namespace cuguard::emulate
