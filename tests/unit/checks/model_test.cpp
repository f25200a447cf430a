// Random programs get exactly the findings of a simple model.

#include <gtest/gtest.h>
#include "checks/program.hpp"
#include "random_programs.hpp"

namespace cuguard::test {
namespace {

constexpr std::uint64_t kSlots = 6;
constexpr std::uint64_t kSlotBytes = 512;

// The model: an array of slots, each of which holds at most one block.
struct Slot {
  enum { unused, live, freed } state = unused;
  std::uint64_t size = 0;
  bool is_pinned = false;
  bool is_owed = false;
};

std::string_view expected_for_free(const Slot& slot, std::uint64_t offset, bool as_pinned) {
  if (slot.state == Slot::unused || offset != 0) return "invalid-free";
  if (slot.state == Slot::freed) return "double-free";
  return slot.is_pinned == as_pinned ? "" : "mismatched-free";
}

std::string_view expected_for_copy(const Slot& slot, std::uint64_t size, bool as_host) {
  if (slot.state == Slot::unused) return "";
  if (slot.state == Slot::freed) return "use-after-free";
  if (as_host && !slot.is_pinned) return "copy-direction";
  return size > slot.size ? "out-of-bounds" : "";
}

class RandomProgram {
 public:
  RandomProgram() { program_.start(Program::kPassive); }

  void step() {
    const std::uint64_t index = pick(kSlots);
    const std::uint64_t size = 1 + pick(8);
    const bool is_host = *rc::gen::arbitrary<bool>();
    const std::uint64_t address = kDeviceMemory + index * kSlotBytes;
    Slot& slot = slots_.at(index);
    const char action = *rc::gen::elementOf(std::string("aaaaffffficccr"));
    if (action == 'a' && slot.state != Slot::live) {
      program_.tell(events::Adopt{is_host ? &resources::pinned_memory : &resources::device_memory,
                                  address, size});
      slot = {Slot::live, size, is_host, true};
      owed_ += size;
    } else if (action == 'f' || action == 'i') {
      free(slot, address, action == 'i' ? size : 0, is_host);
    } else if (action == 'c') {
      const Transfer upload{{is_host ? Declared::host : Declared::device, address},
                            {Declared::host, kHostMemory},
                            size};
      program_.submit(events::Copy{{kStream}, {&upload, 1}});
      RC_ASSERT(found() == std::string(expected_for_copy(slot, size, is_host)));
    } else if (action == 'r') {
      program_.end_context(1);
      for (Slot& each : slots_) {
        each.state = each.state == Slot::unused ? Slot::unused : Slot::freed;
      }
    }
  }

  void finish() { RC_ASSERT(program_.leaked().owed_bytes == owed_); }

 private:
  void free(Slot& slot, std::uint64_t address, std::uint64_t offset, bool as_pinned) {
    const std::string expected(expected_for_free(slot, offset, as_pinned));
    program_.submit(
        events::Release{address + offset, as_pinned ? Releaser::host_free : Releaser::device_free},
        expected.empty() ? status::success : status::invalid_value);
    RC_ASSERT(found() == expected);
    if (offset == 0 && std::exchange(slot.is_owed, false)) owed_ -= slot.size;
    if (expected.empty()) slot.state = Slot::freed;
  }

  std::string found() {
    const Texts kinds = program_.kinds();
    RC_ASSERT(kinds.size() <= 1U);
    return kinds.empty() ? "" : kinds[0];
  }

  Program program_;
  std::array<Slot, kSlots> slots_{};
  std::uint64_t owed_ = 0;
};

TEST(Model, AgreesWithTheCheckerOnRandomPrograms) {
  EXPECT_TRUE(holds_for_random_programs([] {
    RandomProgram program;
    for (int steps = *rc::gen::inRange(0, 200); steps > 0; --steps) program.step();
    program.finish();
  }));
}

}  // namespace
}  // namespace cuguard::test
