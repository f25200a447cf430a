// Limits on a job that never ends by itself: --fail-on growth and --max-peak.

#include <csignal>

#include "harness.hpp"

namespace cuguard::test {
namespace {

class Server : public System, public testing::WithParamInterface<Device> {
 protected:
  void SetUp() override {
    SKIP_WITHOUT(GetParam());
    if (!fs::exists(kProgram)) GTEST_SKIP() << "needs the samples";
  }

  static Words command(const Words& options, const Words& arguments) {
    return Words{kLauncher} + flags_for(GetParam()) + options + Words{"--", kProgram} + arguments;
  }

  static void send(Background& job, int requests) {
    for (int i = 0; i < requests; ++i) ASSERT_EQ(job.ask("request"), "done");
  }

  Result serve(const Words& options, const Words& arguments = {}) const {
    Background job(command(Words{"--json", "report.json"} + options, arguments), folder);
    send(job, 100);
    kill(job.pid(), SIGTERM);
    EXPECT_EQ(job.read_line(), "");
    return job.finish();
  }

  // "severity kind bytes" of each.
  [[nodiscard]] Words findings() const {
    const std::string json = read("report.json");
    Words all;
    for (std::string at = "/findings/0"; json_at(json, at) != "null";
         at = "/findings/" + std::to_string(all.size())) {
      all.push_back(json_at(json, at + "/severity") + " " + json_at(json, at + "/kind") + " " +
                    json_at(json, at + "/bytes"));
    }
    return all;
  }

  static inline const std::string kProgram = kBuild + "/samples/leaky_server";
};

TEST_P(Server, HasWhatIsLostFirstAndItsSingletonLast) {
  EXPECT_EQ(serve({"--host-heap"}).status, 23);
  EXPECT_EQ(findings(), (Words{"error leak 3276800", "error leak 1638400", "error leak 67108864"}));
  const Result result = serve({"--leak-check", "lost", "--fail-on", "growth"});
  EXPECT_EQ(findings(),
            (Words{"error leak 3276800", "error growth 1638400", "note leak 67108864"}));
  EXPECT_TRUE(has(result.err, "reachable from the global 'cache'"));
  EXPECT_EQ(result.status, 23);
}

TEST_P(Server, FailsOnGrowthAlsoIfTheSignalKillsIt) {
  EXPECT_EQ(serve({}, {"--no-handler"}).status, -SIGTERM);
  const Result result = serve({"--fail-on", "growth", "--save", "run"}, {"--no-handler"});
  EXPECT_TRUE(has(result.err, "2 errors, no leaks"));
  EXPECT_EQ(result.status, 23);
  EXPECT_EQ(cuguard({"report", "run"}).status, 0);
  EXPECT_EQ(cuguard({"report", "run", "--fail-on=warning,growth"}).status, 23);
}

TEST_P(Server, PassesWhenItIsFixed) {
  const Words strict{"--leak-check", "lost", "--fail-on", "growth", "--max-peak", "65", "MiB"};
  const Result result = serve(strict, {"--fixed"});
  EXPECT_EQ(result.status, 0) << result.err;
  EXPECT_EQ(serve(strict, {"--fixed", "--no-handler"}).status, -SIGTERM);
  EXPECT_EQ(reported("/summary/errors"), "0");
}

TEST_P(Server, IsJudgedByTheDifferenceOfTwoSnapshots) {
  for (const bool is_fixed : {false, true}) {
    Background job(command({}, is_fixed ? Words{"--fixed"} : Words{}), folder);
    for (const char* name : {"before", "after"}) {
      send(job, 10);
      fs::remove_all(folder / name);
      cuguard({"snapshot", std::to_string(job.pid()), name});
    }
    EXPECT_EQ(cuguard({"diff", "before", "after"}).status, 0);
    EXPECT_EQ(cuguard({"diff", "before", "after", "--max-peak", "64M"}).status, 23);
    const Result diff = cuguard({"diff", "before", "after", "--fail-on", "growth"});
    EXPECT_EQ(diff.status, is_fixed ? 0 : 23);
    if (is_fixed) continue;
    EXPECT_TRUE(has(diff.out, "grew by 320.0 KiB of device memory in 10 blocks"));
    EXPECT_TRUE(has(diff.out, " s  allocate leaky_server.cu:"));
    EXPECT_TRUE(has(diff.out, " <- remember leaky_server.cu:"));
    EXPECT_NE(
        json_at(cuguard({"diff", "before", "after", "--json", "-"}).out, "/sites/0/oldest_seconds"),
        "0.0");
    write("known.supp", "growth:answer\n");
    EXPECT_EQ(cuguard({"diff", "before", "after", "--fail-on=growth", "--suppressions=known.supp"})
                  .status,
              0);
  }
}

INSTANTIATE_TEST_SUITE_P(Simulated, Server, testing::Values(Device::simulated));
INSTANTIATE_TEST_SUITE_P(Gpu, Server, testing::Values(Device::gpu));

using Budgets = System;

TEST_F(Budgets, MayBeReachedButNotPassed) {
  const Words steps{"leak", "2048", "free", "leak", "1024", "free"};
  EXPECT_EQ(act(steps, {"--max-peak", "2K", "--save", "run"}).status, 0);
  const Report report = act(steps, {"--max-peak", "2047"});
  EXPECT_EQ(report.kinds(), Words{"over-budget"});
  EXPECT_EQ(reported("/findings/0/holders/0/bytes"), "2048");
  EXPECT_EQ(reported("/findings/0/limit"), "2047");
  EXPECT_EQ(report.status, 23);
  EXPECT_EQ(cuguard({"report", "run", "--max-peak", "1.5kb"}).status, 23);
  EXPECT_EQ(run(Words{"env", "CUGUARD_OPTIONS=simulate max-peak=1 KiB", kActor + "_linked"} + steps)
                .status,
            23);
}

TEST_F(Budgets, ThatAreNoSizeAreRefusedBeforeTheProgramStarts) {
  EXPECT_TRUE(is_refused(cuguard({"--max-peak", "2 gigs", "echo", "ran"}), "whose unit is"));
  EXPECT_TRUE(is_refused(cuguard({"--max-peak=1,5G", "echo", "ran"}), "without commas"));
}

TEST_F(Budgets, ForGrowthAllowABurst) {
  EXPECT_EQ(act({"burst", "100"}, {"--fail-on", "growth"}).status, 0);
  EXPECT_EQ(act({"grow", "100"}, {"--fail-on", "growth"}).kinds(), Words{"growth"});
}

TEST_F(Budgets, ForGrowthDoNotDependOnTheLeakCheck) {
  const Words program{kBuild + "/samples/leak_in_loop"};
  if (!fs::exists(program[0])) GTEST_SKIP() << "needs the samples";
  EXPECT_EQ(check(program).kinds_and_growth(), Words{"leak"});
  const Report noted = check(program, {"--leak-check", "no"});
  EXPECT_EQ(noted.kinds_and_growth(), Words{"growth"});
  EXPECT_EQ(noted.status, 0);
  EXPECT_EQ(check(program, {"--leak-check", "no", "--fail-on", "growth"}).kinds(), Words{"growth"});
}

}  // namespace
}  // namespace cuguard::test
