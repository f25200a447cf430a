// A warp's stacks: entering functions and leaving them.

#include <fmt/format.h>

#include <cstring>

#include "sim/emulate/block.hpp"
#include "text/bytes.hpp"

namespace cuguard::emulate {
namespace {

// A thread's stack on hardware: by default, and at most.
constexpr std::uint64_t kLeastStack = 1024;
constexpr std::uint64_t kLargestStack = 512 << 10;
constexpr std::uint64_t kFrameAlignment = 16;
// Ends a recursion in which no function needs any local memory.
constexpr std::uint64_t kMostRegisters = 1 << 20;

}  // namespace

void Warp::begin_kernel() {
  if (!block.spare_storage.empty()) {
    storage_ = std::move(block.spare_storage.back());
    block.spare_storage.pop_back();
  }
  const Routine& kernel = program_.kernel();
  if (storage_.registers.size() < kernel.registers) storage_.registers.resize(kernel.registers);
  enter(0);
  registers_[kFrameBegin].fill(0);
  registers_[kFrameEnd].fill(kernel.frame_size);
  end_frame_at(0, kernel.frame_size);
}

Region Warp::local_memory() {
  const std::uint64_t size = storage_.local.size() / kLanes;
  return {0, size, storage_.local.data(), true, size};
}

void Warp::end_frame_at(unsigned lane, std::uint64_t end) {
  if (end > kLargestStack) stop(Ending::illegal_address, lane, "overflows its stack");
  registers_[kFrameEnd][lane] = end;
  const Region old = local_memory();
  if (end <= old.size) return;

  const std::uint64_t size = std::bit_ceil(end + kLeastStack);
  Buffer larger;
  larger.resize(size * kLanes);
  for (unsigned moved = 0; moved < kLanes && old.size != 0; ++moved) {
    std::memcpy(larger.data() + moved * size, old.bytes + moved * old.size, old.size);
  }
  storage_.local = std::move(larger);
}

void Warp::copy(const std::vector<Place>& from, Slot from_base, const std::vector<Place>& to,
                Slot to_base, Lanes lanes) {
  const Region local = local_memory();
  const auto bytes_of = [&](const Place& place, Slot base, unsigned lane) -> void* {
    Register* registers = storage_.registers.data() + base;
    if (place.slot != kNoSlot) return &registers[place.slot][lane];
    return local.bytes + lane * local.lane_stride + registers[kFrameBegin][lane] + place.offset;
  };
  for (std::size_t i = 0; i < std::min(from.size(), to.size()); ++i) {
    for_each_lane(lanes, [&](unsigned lane) {
      std::memmove(bytes_of(to[i], to_base, lane), bytes_of(from[i], from_base, lane),
                   std::min(from[i].size, to[i].size));
    });
  }
}

void Warp::call(const Instruction& instruction, const Path& path) {
  if (const Routine* callee = program_.calls[instruction.number].callee) {
    call(*callee, instruction, path, path.lanes);
    return;
  }
  const Register addresses = value(instruction.operands[0]);
  for (Lanes left = path.lanes; left != 0;) {
    const unsigned first = std::countr_zero(left);
    const auto callee = program_.by_address.find(addresses[first]);
    if (callee == program_.by_address.end()) {
      stop(Ending::bad_call, first,
           fmt::format("calls {:#x}, where its module has no function", addresses[first]));
    }
    const Lanes alike =
        lanes_where(left, [&](unsigned lane) { return addresses[lane] == callee->first; });
    call(*callee->second, instruction, path, alike);
    left &= ~alike;
  }
}

void Warp::call(const Routine& callee, const Instruction& instruction, const Path& path,
                Lanes lanes) {
  if (callee.code.empty()) throw Stop{Ending::unmodelled, callee.lack};
  const Call& site = program_.calls[instruction.number];
  const Slot base = path.base + site.caller->registers;
  if (base > kMostRegisters) {
    stop(Ending::illegal_address, std::countr_zero(lanes), "overflows its stack");
  }
  if (storage_.registers.size() < base + callee.registers) {
    storage_.registers.resize(base + callee.registers);
  }
  enter(base);
  const Register& caller_end = storage_.registers[path.base + kFrameEnd];
  for_each_lane(lanes, [&](unsigned lane) {
    registers_[kCallSite][lane] = reinterpret_cast<Bits>(&instruction);
    registers_[kCallee][lane] = reinterpret_cast<Bits>(&callee);
    registers_[kFrameBegin][lane] = round_up(caller_end[lane], kFrameAlignment);
    end_frame_at(lane, registers_[kFrameBegin][lane] + callee.frame_size);
  });
  copy(site.parameters, path.base, callee.parameters, base, lanes);
  add({callee.code.data(), lanes, base});
}

// Lanes that have joined inside a function may have come from different calls.
void Warp::leave(const Path& path) {
  const Register& sites = registers_[kCallSite];
  for (Lanes left = path.lanes; left != 0;) {
    const unsigned first = std::countr_zero(left);
    const Lanes alike =
        lanes_where(left, [&](unsigned lane) { return sites[lane] == sites[first]; });
    const auto* instruction = reinterpret_cast<const Instruction*>(sites[first]);
    const auto* callee = reinterpret_cast<const Routine*>(registers_[kCallee][first]);
    const Call& site = program_.calls[instruction->number];
    const Slot base = path.base - site.caller->registers;
    copy(callee->results, path.base, site.results, base, alike);
    add({instruction + 1, alike, base});
    left &= ~alike;
  }
}

}  // namespace cuguard::emulate
