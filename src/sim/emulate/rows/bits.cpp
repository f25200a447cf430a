// Moves, logic, shifts and fields of bits.

#include <algorithm>

#include "sim/emulate/rows/lanewise.hpp"

namespace cuguard::emulate {
namespace {

constexpr Bits kNotFound = 0xffffffff;

// mov with a vector as its source, or as its destination.
void pack(Warp& warp, const Instruction& instruction, Lanes lanes) {
  const unsigned parts = instruction.operand_count - 1;
  const unsigned bits = instruction.mode.last_type.bits / parts;
  for_each_lane(lanes, [&](unsigned lane) {
    Bits whole = 0;
    for (unsigned i = 0; i < parts; ++i) {
      whole |= (warp.value(instruction.operands[i + 1])[lane] & low_bits(bits)) << i * bits;
    }
    warp.result(instruction.operands[0])[lane] = whole;
  });
}

void unpack(Warp& warp, const Instruction& instruction, Lanes lanes) {
  const unsigned parts = instruction.operand_count - 1;
  const unsigned bits = instruction.mode.last_type.bits / parts;
  for_each_lane(lanes, [&](unsigned lane) {
    const Bits whole = warp.value(instruction.operands[parts])[lane];
    for (unsigned i = 0; i < parts; ++i) {
      warp.result(instruction.operands[i])[lane] = whole >> i * bits;
    }
  });
}

Bits shifted_left(Bits value, u32 count) { return count < 64 ? value << count : 0; }

Bits extract_field(const Type& type, Bits value, u32 position, u32 length) {
  if (length == 0) return 0;
  value = type.extend(value);
  const Bits rest = type.is_signed  ? static_cast<s64>(value) >> std::min(position, 63U)
                    : position < 64 ? value >> position
                                    : 0;
  return Type{static_cast<std::uint8_t>(std::min(length, 64U)), type.is_signed}.extend(rest);
}

// The highest bit that differs from the sign.
Bits highest_bit(const Type& type, Bits value) {
  value = type.extend(value);
  if (type.is_signed && static_cast<s64>(value) < 0) value = ~value;
  return value == 0 ? kNotFound : std::bit_width(value) - 1;
}

// Each of the four selectors picks one of eight bytes, or the sign of one.
u32 permute(u32 a, u32 b, u32 selectors) {
  const u64 bytes = u64{b} << 32 | a;
  u32 result = 0;
  for (unsigned i = 0; i < 4; ++i, selectors >>= 4) {
    const u32 byte = bytes >> 8 * (selectors & 7) & 0xff;
    result |= ((selectors & 8) == 0 ? byte : (byte >> 7) * 0xff) << 8 * i;
  }
  return result;
}

template <u64 kSelectors>  // Four sets of them.
Row permutation() {
  return plain([](u32 a, u32 b, u32 c) { return permute(a, b, kSelectors >> 16 * (c & 3)); });
}

Bits look_up(Bits a, Bits b, Bits c, u32 truth_table) {
  Bits result = 0;
  for (unsigned row = 0; row < 8; ++row) {
    if ((truth_table >> row & 1) == 0) continue;
    result |= ((row & 4) != 0 ? a : ~a) & ((row & 2) != 0 ? b : ~b) & ((row & 1) != 0 ? c : ~c);
  }
  return result;
}

Bits find_nth_set(u32 mask, u32 base, s32 offset) {
  if (offset == 0) return base < 32 && (mask >> base & 1) != 0 ? base : kNotFound;
  s64 left = std::abs(s64{offset});
  for (u32 at = base; at<32; at += offset> 0 ? 1 : -1) {
    if ((mask >> at & 1) != 0 && --left == 0) return at;
  }
  return kNotFound;
}

void add_shift_rows(Table& table) {
  table.add("shl.b{16,32,64}", hot([](Bits a, u32 count) { return shifted_left(a, count); }));
  table.add("shr.{b,u}16", plain([](u16 a, u32 count) { return a >> std::min(count, 16U); }));
  table.add("shr.{b,u}32", hot([](u32 a, u32 count) { return u64{a} >> std::min(count, 32U); }));
  table.add("shr.{b,u}64", hot([](u64 a, u32 count) { return count < 64 ? a >> count : 0; }));
  table.add("shr.s16", plain([](s16 a, u32 count) { return a >> std::min(count, 15U); }));
  table.add("shr.s32", hot([](s32 a, u32 count) { return a >> std::min(count, 31U); }));
  table.add("shr.s64", hot([](s64 a, u32 count) { return a >> std::min(count, 63U); }));
  table.add("shf.l.wrap.b32",
            plain([](u32 a, u64 b, u32 c) { return (b << 32 | a) << c % 32 >> 32; }));
  table.add("shf.r.wrap.b32", plain([](u32 a, u64 b, u32 c) { return (b << 32 | a) >> c % 32; }));
  table.add("shf.l.clamp.b32",
            plain([](u32 a, u64 b, u32 c) { return (b << 32 | a) << std::min(c, 32U) >> 32; }));
  table.add("shf.r.clamp.b32",
            plain([](u32 a, u64 b, u32 c) { return (b << 32 | a) >> std::min(c, 32U); }));
}

void add_field_rows(Table& table) {
  table.add("popc.b32", plain([](u32 a) { return std::popcount(a); }));
  table.add("popc.b64", plain([](u64 a) { return std::popcount(a); }));
  table.add("clz.b32", plain([](u32 a) { return std::countl_zero(a); }));
  table.add("clz.b64", plain([](u64 a) { return std::countl_zero(a); }));
  table.add("brev.b{32,64}", plain([](const Mode& mode, Bits a) {
              Bits reversed = 0;
              for (unsigned i = 0; i < mode.last_type.bits; ++i) {
                reversed = reversed << 1 | (a >> i & 1);
              }
              return reversed;
            }));
  table.add("bfind.{u,s}{32,64}",
            plain([](const Mode& mode, Bits a) { return highest_bit(mode.last_type, a); }));
  table.add("bfind.shiftamt.{u,s}{32,64}", plain([](const Mode& mode, Bits a) {
              const Bits found = highest_bit(mode.last_type, a);
              return found == kNotFound ? found : mode.last_type.bits - 1 - found;
            }));
  table.add("bfe.{u,s}{32,64}", plain([](const Mode& mode, Bits a, u32 position, u32 length) {
              return extract_field(mode.last_type, a, position & 0xff, length & 0xff);
            }));
  table.add("bfi.b{32,64}", plain([](Bits field, Bits into, u32 position, u32 length) {
              const Bits mask = shifted_left(low_bits(length & 0xff), position & 0xff);
              return (into & ~mask) | (shifted_left(field, position & 0xff) & mask);
            }));
  table.add("bmsk.wrap.b32", plain([](u32 a, u32 b) { return low_bits(b % 32) << a % 32; }));
  table.add("bmsk.clamp.b32", plain([](u32 a, u32 b) { return shifted_left(low_bits(b), a); }));
  table.add("szext.wrap.{u,s}32", plain([](const Mode& mode, Bits a, u32 length) {
              return extract_field(mode.last_type, a, 0, length % 32);
            }));
  table.add("szext.clamp.{u,s}32", plain([](const Mode& mode, Bits a, u32 length) {
              return extract_field(mode.last_type, a, 0, length);
            }));
  table.add("fns.b32", plain([](u32 a, u32 b, s32 c) { return find_nth_set(a, b, c); }));

  table.add("prmt.b32", plain([](u32 a, u32 b, u32 c) { return permute(a, b, c); }));
  table.add("prmt.f4e.b32", permutation<0x6543'5432'4321'3210>());
  table.add("prmt.b4e.b32", permutation<0x0123'7012'6701'5670>());
  table.add("prmt.rc8.b32", permutation<0x3333'2222'1111'0000>());
  table.add("prmt.ecl.b32", permutation<0x3333'3222'3211'3210>());
  table.add("prmt.ecr.b32", permutation<0x3210'2210'1110'0000>());
  table.add("prmt.rc16.b32", permutation<0x3232'1010'3232'1010>());
}

}  // namespace

void add_bit_rows(Table& table) {
  table.add("mov.{b16,u16,s16,b32,u32,s32,f32,b64,u64,s64,f64,pred}",
            hot([](Bits a) { return a; }));
  table.add("pack.b{16,32,64}", {pack});
  table.add("unpack.b{16,32,64}", {unpack});
  table.add("selp.{b16,u16,s16,b32,u32,s32,f32,b64,u64,s64,f64}",
            hot([](Bits a, Bits b, Bits c) { return b ^ ((a ^ b) & -(c & 1)); }));
  table.add("slct.{b16,u16,s16,b32,u32,s32,f32,b64,u64,s64,f64}.s32",
            plain([](Bits a, Bits b, s32 c) { return c >= 0 ? a : b; }));
  table.add("slct.{b16,u16,s16,b32,u32,s32,f32,b64,u64,s64,f64}.f32",
            real([](Bits a, Bits b, float c) { return c >= 0 ? a : b; }));

  table.add("and.{b16,b32,b64,pred}", hot([](Bits a, Bits b) { return a & b; }));
  table.add("or.{b16,b32,b64,pred}", hot([](Bits a, Bits b) { return a | b; }));
  table.add("xor.{b16,b32,b64,pred}", hot([](Bits a, Bits b) { return a ^ b; }));
  table.add("not.{b16,b32,b64,pred}", hot([](Bits a) { return ~a; }));
  table.add("cnot.b{16,32,64}",
            plain([](const Mode& mode, Bits a) { return mode.last_type.extend(a) == 0; }));
  table.add("lop3.b32", plain([](Bits a, Bits b, Bits c, u32 d) { return look_up(a, b, c, d); }));
  add_shift_rows(table);
  add_field_rows(table);
}

}  // namespace cuguard::emulate
