#include <gtest/gtest.h>

#include <thread>

#include "fake_memory.hpp"
#include "track/check_copy.hpp"
#include "track/check_launch.hpp"
#include "track/check_operand.hpp"
#include "track/process_faults.hpp"
#include "track/quarantine.hpp"
#include "track/red_zone.hpp"

namespace cuguard::test {
namespace {

using namespace track;

class Checks : public testing::Test {
 protected:
  std::string_view upload(std::uint64_t to, std::uint64_t bytes) {
    const auto verdict =
        check_copy({"cudaMemcpy", {Declared::device, to}, {Declared::host, kHeap}, bytes}, memory);
    return verdict ? name_of(verdict->finding.kind) : "quiet";
  }

  LaunchVerdict launch(const std::vector<Word>& words) {
    return check_launch("k", words, Judge::everything, memory);
  }

  FakeMemory memory;
};

TEST_F(Checks, ACopyMayEndExactlyAtTheBlocksEnd) {
  memory.add(kDevice, 100, resources::device_memory, 0, 412);
  EXPECT_EQ(upload(kDevice + 40, 60), "quiet");
  EXPECT_EQ(upload(kDevice + 40, 61), "out-of-bounds");
  EXPECT_EQ(upload(kDevice + 200, 1), "out-of-bounds");
  EXPECT_EQ(upload(kDevice + 40, UINT64_MAX - 10), "out-of-bounds");
}

TEST_F(Checks, AFreedAddressWithANewOwnerIsQuiet) {
  memory.add(kDevice, 100);
  memory.free(kDevice);
  EXPECT_EQ(upload(kDevice, 8), "use-after-free");
  memory.answers[kDevice] = Where::device;
  EXPECT_EQ(upload(kDevice, 8), "quiet");
}

TEST_F(Checks, InterleavedRowsDoNotOverlap) {
  memory.add(kDevice, 1000);
  const auto shifted_by = [&](std::uint64_t bytes) {
    return check_copy({"",
                       {Declared::device, kDevice + bytes, 0, 100},
                       {Declared::device, kDevice, 0, 100},
                       40,
                       3},
                      memory)
        .has_value();
  };
  EXPECT_FALSE(shifted_by(40));
  EXPECT_FALSE(shifted_by(60));
  EXPECT_TRUE(shifted_by(39));
  EXPECT_TRUE(shifted_by(61));
  EXPECT_TRUE(shifted_by(200));
  EXPECT_FALSE(shifted_by(300));
}

TEST_F(Checks, OnlyAPointerParameterIsAnErrorAtOnce) {
  EXPECT_TRUE(launch({{kHeap, 0, true}}).error);
  const LaunchVerdict in_struct = launch({{kHeap, 0, false}});
  EXPECT_FALSE(in_struct.error);
  EXPECT_TRUE(in_struct.suspect);
}

TEST_F(Checks, AHostPointerIsANoteWhereTheDeviceCanReadIt) {
  memory.has_hmm = true;
  EXPECT_EQ(launch({{kHeap, 0, true}}).error.value().severity, Severity::note);
  EXPECT_FALSE(launch({{kHeap, 0, false}}).suspect);
}

TEST_F(Checks, AnEndPointerIsQuietOnlyBesideItsStart) {
  memory.add(kDevice, 512);
  memory.add(kDevice + 512, 512);
  memory.free(kDevice + 512);
  EXPECT_FALSE(launch({{kDevice, 0, true}, {kDevice + 512, 1, true}}).error);
  EXPECT_TRUE(launch({{kDevice + 512, 0, true}}).error);
}

TEST_F(Checks, AStridedTensorEndsAtItsLastElement) {
  const Shape shape{{2, 3}, {10, 1}, 4};
  memory.add(kDevice, 52);
  EXPECT_FALSE(check_operand("f", {"y", kDevice, shape.bytes(), &shape}, memory));
  EXPECT_TRUE(check_operand("f", {"y", kDevice + 1, shape.bytes(), &shape}, memory));
  EXPECT_FALSE(check_operand("f", {"workspace", kHeap, 0}, memory));
}

TEST(Kernels, KnowPointersOnlyWhenTheSignatureFitsTheLayout) {
  EXPECT_TRUE(Kernel("_Z4fillPfi", {{0, 8}, {8, 4}}).parameters[0].is_pointer);
  EXPECT_FALSE(Kernel("_Z4fillPfi", {{0, 8}}).parameters[0].is_pointer);
  EXPECT_FALSE(Kernel("fill", {{0, 8}}).parameters[0].is_pointer);
}

TEST(GpuFaults, BlameOnlyASuspectThatNoSyncHasCleared) {
  ProcessFaults faults;
  const Kernel kernel("scale", {});
  faults.note_launch(kernel);
  faults.add_suspect({Kind::host_pointer, "", ""}, 1);
  faults.note_idle_stream(2);
  EXPECT_EQ(faults.note_fault("sync", "700", true).value().kind, Kind::host_pointer);
  EXPECT_FALSE(faults.note_fault("sync", "700", true));
  faults.note_reset();
  faults.add_suspect({Kind::host_pointer, "", ""}, 1);
  faults.note_idle_stream(1);
  EXPECT_TRUE(faults.note_fault("sync", "700", true)
                  .value()
                  .facts.text(Fact::message)
                  .ends_with("newest first: scale"));
}

TEST(RedZones, NeverCostAnotherPage) {
  EXPECT_EQ(zone_size(400, false), 624);
  EXPECT_EQ(zone_size(4096, true), 4096);
  EXPECT_EQ(zone_size(kDevicePage, false), 0);
  EXPECT_EQ(zone_size(3 * kDevicePage - 8, false), 8);
  EXPECT_EQ(zone_waste(kDevicePage / 2, 512), kDevicePage / 2);
}

TEST(Quarantines, ChargeScatteredBlocksForTheirWholePages) {
  FakeMemory memory;
  Quarantine quarantine(4 * kDevicePage);
  for (std::uint64_t i = 0; i < 100; ++i) {
    EXPECT_TRUE(quarantine.add({memory.add(kDevice + i * 512, 8)}).empty());
  }
  for (std::uint64_t i = 1; i < 4; ++i) {
    EXPECT_TRUE(quarantine.add({memory.add(kDevice + i * kDevicePage, 8)}).empty());
  }
  EXPECT_EQ(quarantine.add({memory.add(kDevice + 9 * kDevicePage, 8)}).size(), 100U);
  EXPECT_EQ(quarantine.charged_bytes(), 4 * kDevicePage);
}

TEST(Blocks, ForgetTheOldestFreedButNeverAHeldOne) {
  FakeMemory memory;
  for (std::uint64_t i = 0; i < kRemembered + 10; ++i) {
    const Item block = memory.add(kDevice + i * 512, 8);
    memory.free(block.address);
    if (i == 0) memory.tracker.blocks.set_held(block, true);
  }
  EXPECT_TRUE(memory.find(kDevice));
  EXPECT_FALSE(memory.find(kDevice + 512));
  EXPECT_EQ(memory.tracker.blocks.overlapping(0, UINT64_MAX).size(), kRemembered);
}

TEST(Blocks, GiveWayToANewOneOnlyWhereItLies) {
  FakeMemory memory;
  for (std::uint64_t i = 0; i < 5; ++i) memory.add(kDevice + i * 100, 100);
  memory.add(kDevice + 199, 201);
  std::vector<std::uint64_t> offsets;
  for (const Item* block : memory.tracker.blocks.overlapping(kDevice + 99, kDevice + 401)) {
    offsets.push_back(block->address - kDevice);
  }
  EXPECT_EQ(offsets, (std::vector<std::uint64_t>{0, 199, 400}));
  EXPECT_EQ(memory.read().header.live_bytes, 401U);
}

// For ThreadSanitizer above all.
TEST(Threads, ShareATrackerAndALedger) {
  ledger::Writer writer(ledger::Storage(std::size_t{64} << 20), 0);
  Locked<Tracker, Rank::tracker> tracker(writer);
  ProcessFaults faults;
  const Kernel kernel("k", {});
  std::vector<std::thread> threads(64);
  for (std::uint64_t id = 0; id < threads.size(); ++id) {
    threads[id] = std::thread([&, id] {
      for (std::uint64_t round = 0; round < 50; ++round) {
        writer.count_call();
        const std::uint64_t address = kDevice + (id * 50 + round) * 512;
        const StackId stack = writer.add_stack({}, {}, id);
        tracker->blocks.add({address, 8}, {&resources::device_memory, "cudaMalloc", stack});
        faults.note_launch(kernel);
        writer.add_finding({Kind::api_error, "m", "f"});
        writer.sample_device(0, 1, 1, 1);
        EXPECT_TRUE(tracker->release(address, Releaser::device_free, {}).is_proper());
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
  const ledger::Ledger ledger = ledger::parse(writer.contents(), "");
  EXPECT_EQ(ledger.header.calls, 3200U);
  EXPECT_EQ(ledger.findings.at(0).count, 3200U);
  EXPECT_EQ(ledger.header.live_bytes, 0U);
}

}  // namespace
}  // namespace cuguard::test
