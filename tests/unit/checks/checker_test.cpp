#include "checks/program.hpp"

namespace cuguard::test {
namespace {

using Checker = Checked;

// For ThreadSanitizer and the lock order above all.
TEST_F(Checker, ServesManyThreadsThatPassBlocksAround) {
  start({.quarantine_bytes = kDefaults.quarantine_bytes, .streams = StreamChecks::on});
  driver.capacity = 32 << 10;
  std::array<std::atomic<std::uint64_t>, 4> shared{};
  std::array<std::jthread, 8> threads;
  for (std::uint64_t id = 0; id < threads.size(); ++id) {
    threads.at(id) = std::jthread([&, id] {
      FakeDriver::contexts = {1 + id % 2};
      const Handle stream{&resources::k_CUstream, kStream + id};
      for (std::uint64_t round = 0; round < 50; ++round) {
        tell(events::Create{stream});
        const std::uint64_t block = allocate(256);
        const Transfer set{.destination = {Declared::device, block}, .source = {}, .width = 256};
        submit(events::Copy{{stream.value}, {&set, 1}});
        launch(kFill, block, stream.value);
        launch(kSum, kHostMemory, stream.value);
        if (round % 16 == id) submit(events::BeginCapture{stream.value});
        tell(events::StreamIdle{stream.value});
        submit(events::Destroy{stream});
        if (const std::uint64_t other = shared.at(round % shared.size()).exchange(block)) {
          free(other);
        }
      }
    });
  }
  threads = {};
  for (const auto& block : shared) free(block);
  EXPECT_EQ(leaked().owed_count, 0U);
}

}  // namespace
}  // namespace cuguard::test
