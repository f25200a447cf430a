// atom. The decoder gives red a result that nobody reads, which makes it the same.

#include <atomic>

#include "sim/emulate/rows/lanewise.hpp"
#include "sim/emulate/spaces.hpp"

namespace cuguard::emulate {
namespace {

// Gives the new value, from the old one and the operands.
using Update = Bits (*)(const Mode& mode, Bits old, Bits b, Bits c);

template <class T>
Bits update_one(Warp& warp, char* bytes, Update update, const Mode& mode, Bits b, Bits c) {
  const std::atomic_ref<T> target(*reinterpret_cast<T*>(bytes));
  T old = target.load();
  while (true) {
    const auto wanted = static_cast<T>(update(mode, old, b, c));
    if (wanted == old) return old;
    if (target.compare_exchange_weak(old, wanted)) break;
  }
  warp.has_written = true;
  return old;
}

// With a vector, each of its elements is updated by itself.
void update_all(Warp& warp, const Instruction& instruction, Lanes lanes, Update update,
                unsigned count) {
  const Type& type = instruction.mode.last_type;
  const unsigned size = type.bits * type.count / 8;
  const auto update_sized = size == 2   ? update_one<u16>
                            : size == 4 ? update_one<u32>
                                        : update_one<u64>;
  Accessor memory(warp, instruction.mode.space, Access::atomic);
  for_each_lane(lanes, [&](unsigned lane) {
    const auto operand = [&](unsigned index) {
      return warp.value(instruction.operands[index])[lane];
    };
    const Bits address = operand(count) + instruction.number;
    char* bytes = memory.at(address, std::size_t{size} * count, lane);
    Mode mode = instruction.mode;
    if (mode.space == Space::generic) mode.space = space_of(address);
    for (unsigned i = 0; i < count; ++i, bytes += size) {
      warp.result(instruction.operands[i])[lane] =
          update_sized(warp, bytes, update, mode, operand(count + 1 + i), operand(count + 2));
    }
  });
}

template <unsigned kCount = 1, class Function>
Row atomic(Function /*function*/) {
  const Handler handler = [](Warp& warp, const Instruction& instruction, Lanes lanes) {
    update_all(warp, instruction, lanes, Function(), kCount);
  };
  return {.plain = handler, .polls = true};
}

bool is_below(const Type& type, Bits a, Bits b) { return type.rank(a) < type.rank(b); }

Bits add_reals(const Mode& mode, Bits old, Bits b) {
  const Type& type = mode.last_type;
  if (type.bits == 64) {
    for (const Bits operand :
         mode.space == Space::global ? std::array{b, old} : std::array{old, b}) {
      const auto real = from_bits<double>(operand);
      if (std::isnan(real)) return mode.space == Space::global ? operand : nan_like(real, type);
    }
    return to_bits(from_bits<double>(old) + from_bits<double>(b));
  }
  if (type.bits == 32) {
    const auto flush = [&](float real) {
      return mode.space == Space::global ? flushed(real) : real;
    };
    return to_bits(flush(flush(from_bits<float>(old)) + flush(from_bits<float>(b))));
  }
  Bits packed = 0;
  for (unsigned i = 0; i < type.count; ++i) {
    const double sum =
        sum_rounded_to_odd(real_of(type.part(old, i), type), real_of(type.part(b, i), type));
    packed |= bits_of(sum, type, Rounding::nearest_even) << i * type.bits;
  }
  return packed;
}

}  // namespace

void add_atomic_rows(Table& table) {
  // clang-format off
  table.add("atom.exch.b{32,64}", atomic([](const Mode&, Bits, Bits b, Bits) { return b; }));
  table.add("atom.and.b{32,64}",  atomic([](const Mode&, Bits old, Bits b, Bits) { return old & b; }));
  table.add("atom.or.b{32,64}",   atomic([](const Mode&, Bits old, Bits b, Bits) { return old | b; }));
  table.add("atom.xor.b{32,64}",  atomic([](const Mode&, Bits old, Bits b, Bits) { return old ^ b; }));
  // clang-format on
  table.add("atom.add.{u,s}{32,64}",
            atomic([](const Mode&, Bits old, Bits b, Bits) { return old + b; }));
  table.add("atom.cas.b{16,32,64}", atomic([](const Mode& mode, Bits old, Bits b, Bits c) {
              return old == mode.last_type.extend(b) ? c : old;
            }));
  table.add("atom.min.{u,s}{32,64}", atomic([](const Mode& mode, Bits old, Bits b, Bits) {
              return is_below(mode.last_type, b, old) ? b : old;
            }));
  table.add("atom.max.{u,s}{32,64}", atomic([](const Mode& mode, Bits old, Bits b, Bits) {
              return is_below(mode.last_type, old, b) ? b : old;
            }));
  table.add("atom.inc.u32", atomic([](const Mode&, Bits old, Bits b, Bits) {
              return old >= from_bits<u32>(b) ? 0 : old + 1;
            }));
  table.add("atom.dec.u32", atomic([](const Mode&, Bits old, Bits b, Bits) {
              return old == 0 || old > from_bits<u32>(b) ? b : old - 1;
            }));

  const auto add = [](const Mode& mode, Bits old, Bits b, Bits) { return add_reals(mode, old, b); };
  table.add("atom.add.{f32,f64,noftz.f16,noftz.f16x2,noftz.bf16,noftz.bf16x2}", atomic(add));
  table.add("atom.add.v2.f32", atomic<2>(add));
  table.add("atom.add.v4.f32", atomic<4>(add));
}

}  // namespace cuguard::emulate
