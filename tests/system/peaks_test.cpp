// The peak of real processes that share a device.

#include "harness.hpp"

namespace cuguard::test {
namespace {

class SharedDevice : public System {
 protected:
  static Words as_rank(const std::string& rank, const Words& steps) {
    return Words{"env", "RANK=" + rank,     kLauncher, "--simulate", "--save",
                 "run", "--error-exitcode", "0",       kActor} +
           steps;
  }
};

TEST_F(SharedDevice, HasTheSumOfRanksThatOverlap) {
  Background first(as_rank("0", {"leak", "2048", "serve"}), folder);
  ASSERT_EQ(first.ask("more"), "served");
  run(as_rank("1", {"leak", "4096"}));
  first.finish();
  const std::string text = cuguard({"report", "run"}).out;
  EXPECT_TRUE(has(text, "; peak 7.0 KiB on device 0 (2 processes together);"));
  EXPECT_TRUE(has(text, "peak memory by rank: 0: 3.0 KiB, 1: 4.0 KiB"));
  const std::string json = cuguard({"report", "run", "--json", "-"}).out;
  EXPECT_EQ(json_at(json, "/summary/devices/0/peak_bytes"), "7168");
}

TEST_F(SharedDevice, HasTheHigherOfRanksThatTakeTurns) {
  run(as_rank("0", {"leak", "3072"}));
  run(as_rank("1", {"leak", "4096"}));
  EXPECT_TRUE(has(cuguard({"report", "run"}).out, "; peak 4.0 KiB on device 0;"));
}

}  // namespace
}  // namespace cuguard::test
