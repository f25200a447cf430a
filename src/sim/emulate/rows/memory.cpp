// Loads, stores and addresses.

#include <atomic>

#include "arch/vectors.hpp"
#include "sim/emulate/rows/lanewise.hpp"
#include "sim/emulate/spaces.hpp"
#include "text/bytes.hpp"

namespace cuguard::emulate {
namespace {

// A vector moves in one piece, as on hardware: CUB publishes a value and its flag in one store.
template <std::size_t kSize>
using Word = std::tuple_element_t<std::countr_zero(kSize), std::tuple<std::uint8_t, u16, u32, u64>>;

// Every access is ordered, which costs nothing on the CPU and serves all of PTX's orders.
template <class Vector>
[[gnu::always_inline]] inline Vector read_whole(char* bytes) {
  if constexpr (sizeof(Vector) == 16) {
    const arch::SixteenBytes whole = *reinterpret_cast<volatile arch::SixteenBytes*>(bytes);
    return __builtin_bit_cast(Vector, whole);
  } else {
    return std::bit_cast<Vector>(
        __atomic_load_n(reinterpret_cast<Word<sizeof(Vector)>*>(bytes), __ATOMIC_ACQUIRE));
  }
}

template <class Vector>
[[gnu::always_inline]] inline void write_whole(char* bytes, const Vector& vector) {
  if constexpr (sizeof(Vector) == 16) {
    *reinterpret_cast<volatile arch::SixteenBytes*>(bytes) =
        __builtin_bit_cast(arch::SixteenBytes, vector);
  } else {
    using Whole = Word<sizeof(Vector)>;
    __atomic_store_n(reinterpret_cast<Whole*>(bytes), std::bit_cast<Whole>(vector),
                     __ATOMIC_RELEASE);
  }
}

template <class T, unsigned kCount>
void load(Warp& warp, const Instruction& instruction, Lanes lanes) {
  using Vector = std::array<T, kCount>;
  std::array<Bits*, kCount> results;
  for (unsigned i = 0; i < kCount; ++i) results[i] = warp.result(instruction.operands[i]).data();
  const Register& bases = warp.value(instruction.operands[kCount]);
  const Bits offset = instruction.number;
  Accessor memory(warp, instruction.mode.space, Access::read);
  for_each_lane(lanes, [&](unsigned lane) {
    const auto vector = read_whole<Vector>(memory.at(bases[lane] + offset, sizeof(Vector), lane));
    for (unsigned i = 0; i < kCount; ++i) results[i][lane] = to_bits(vector[i]);
  });
}

template <class T, unsigned kCount>
void store(Warp& warp, const Instruction& instruction, Lanes lanes) {
  using Vector = std::array<T, kCount>;
  std::array<const Bits*, kCount> values;
  for (unsigned i = 0; i < kCount; ++i) values[i] = warp.value(instruction.operands[i + 1]).data();
  const Register& bases = warp.value(instruction.operands[0]);
  const Bits offset = instruction.number;
  Accessor memory(warp, instruction.mode.space, Access::write);
  for_each_lane(lanes, [&](unsigned lane) {
    Vector vector;
    for (unsigned i = 0; i < kCount; ++i) vector[i] = from_bits<T>(values[i][lane]);
    write_whole(memory.at(bases[lane] + offset, sizeof(Vector), lane), vector);
  });
}

// A signed value fills a larger register with its sign.
template <class T, unsigned kCount>
void add_access_rows(Table& table, const std::string& vector) {
  constexpr unsigned kBits = 8 * sizeof(T);
  table.add("{ld,ldu}" + vector + ".{b,u,f}#", {load<T, kCount>}, kBits);
  table.add("{ld,ldu}" + vector + ".s#", {load<std::make_signed_t<T>, kCount>}, kBits);
  table.add("st" + vector + ".{b,u,s,f}#", {store<T, kCount>}, kBits);
}

template <class T>
void add_access_rows(Table& table) {
  add_access_rows<T, 1>(table, "");
  add_access_rows<T, 2>(table, ".v2");
  if constexpr (sizeof(T) < 8) add_access_rows<T, 4>(table, ".v4");
}

void allocate_on_stack(Warp& warp, const Instruction& instruction, Lanes lanes) {
  for_each_lane(lanes, [&](unsigned lane) {
    const u32 size = warp.value(instruction.operands[1])[lane];
    const u32 alignment = warp.value(instruction.operands[2])[lane];
    const Bits begin = round_up(warp.value(kFrameEnd)[lane], std::max(alignment, 16U));
    warp.end_frame_at(lane, begin + size);
    warp.result(instruction.operands[0])[lane] = begin;
  });
}

void save_stack(Warp& warp, const Instruction& instruction, Lanes lanes) {
  for_each_lane(lanes, [&](unsigned lane) {
    warp.result(instruction.operands[0])[lane] = warp.value(kFrameEnd)[lane];
  });
}

void restore_stack(Warp& warp, const Instruction& instruction, Lanes lanes) {
  for_each_lane(lanes, [&](unsigned lane) {
    warp.end_frame_at(lane, static_cast<u32>(warp.value(instruction.operands[0])[lane]));
  });
}

void fence(Warp& /*warp*/, const Instruction& /*instruction*/, Lanes /*lanes*/) {
  // An exchange orders as a fence does, and ThreadSanitizer understands it.
  static constinit thread_local std::atomic<bool> unused = false;
  unused.exchange(true);
}

}  // namespace

void add_memory_rows(Table& table) {
  add_access_rows<std::uint8_t>(table);
  add_access_rows<u16>(table);
  add_access_rows<u32>(table);
  add_access_rows<u64>(table);

  table.add("cvta.u64", hot([](const Mode& mode, Bits address) {
              const Bits window = window_of(mode.space);
              return window != 0 ? window + address % kWindowSize : address;
            }));
  table.add("cvta.to.u64",
            hot([](const Mode& mode, Bits address) { return address - window_of(mode.space); }));
  table.add("isspacep", plain([](const Mode& mode, Bits address) {
              // A kernel's parameters are inside the global window too.
              const Space space = space_of(address);
              return space == mode.space ||
                     (space == Space::parameter && mode.space == Space::global);
            }));

  table.add("alloca.u{32,64}", {allocate_on_stack});
  table.add("stacksave.u{32,64}", {save_stack});
  table.add("stackrestore.u{32,64}", {restore_stack});
  table.add("{membar,fence}{,.proxy.alias,.proxy.async,.mbarrier_init}", {fence});
}

}  // namespace cuguard::emulate
