// Ledgers on disk: saving, damage, limits, and looking at a job while it runs.

#include <fmt/format.h>

#include <csignal>
#include <random>
#include <thread>

#include "harness.hpp"
#include "ledger/reader.hpp"
#include "text/strings.hpp"

namespace cuguard::test {
namespace {

class SavedRuns : public System {
 protected:
  fs::path file_in(const std::string& run, const std::string& extension) const {
    for (const fs::directory_entry& entry : fs::directory_iterator(folder / run)) {
      if (entry.path().extension() == extension) return entry.path();
    }
    return {};
  }
};

TEST_F(SavedRuns, ReadTheSameWithoutTheBinary) {
  fs::copy_file(kActor, folder / "program");
  const Report first = check({"./program", "leak", "8", "free-twice"}, {"--save", "a run"});
  fs::remove(folder / "program");
  const Report later = report_on("a run");
  EXPECT_EQ(later.out, first.err);
  EXPECT_EQ(later.status, 23);
  EXPECT_EQ(fs::status(file_in("a run", ".ledger")).permissions(),
            fs::perms::owner_read | fs::perms::owner_write);
}

TEST_F(SavedRuns, OfEveryFormatStillOpen) {
  for (const char* run : {"/tests/data/run-v1", "/tests/data/run-v2"}) {
    const Report report = report_on(kSource + run);
    ASSERT_EQ(reported("/summary/errors"), "2") << run;
    const Finding& second_free = report.findings[0];
    EXPECT_EQ(second_free.message,
              "cudaFree was given device memory (8 B from cudaMalloc) that cudaFree had already "
              "released");
    EXPECT_TRUE(has(second_free.fix, "release it once"));
    for (const char* field : {"stack", "freed_at", "allocated_at"}) {
      EXPECT_EQ(second_free.stacks.at(field).at(0).function, "free_twice");
    }
    EXPECT_EQ(report.findings[1].message,
              "4.0 KiB of device memory named 'weights' from cudaMalloc was never released");
    EXPECT_EQ(report.findings[1].stacks.at("stack").at(0).function, "allocate_inlined");
    EXPECT_EQ(report.of_kind("double-free").size(), 1U);
  }
}

TEST_F(SavedRuns, OfTheSecondFormatKeepTheirFacts) {
  const Report report = report_on(kSource + "/tests/data/run-v2");
  ASSERT_EQ(report.kinds(), (Words{"double-free", "leak", "out-of-memory"}));
  EXPECT_EQ(reported("/findings/0/block_size"), "8");
  EXPECT_EQ(reported("/findings/2/holders/0/bytes"), "4096");
  EXPECT_TRUE(has(report.findings[2].message,
                  "32.0 TiB of device memory: device 0 had 80.0 GiB free of 80.0 GiB; this process "
                  "held 4.0 KiB"));
}

TEST_F(SavedRuns, NeverTakeLinesFromAnotherBuild) {
  fs::copy_file(kActor, folder / "program");
  check({"./program", "leak", "8"}, {"--save", "run"});
  fs::remove(file_in("run", ".names"));
  fs::copy_file(kActor + "_linked", folder / "program", fs::copy_options::overwrite_existing);
  const Report report = report_on("run");
  EXPECT_EQ(report.findings.at(0).stacks.at("stack").at(0).line, 0);
  EXPECT_TRUE(has(report.out, "has been rebuilt or deleted"));
}

TEST_F(SavedRuns, ThatCannotBeReadGetOneLine) {
  act({"leak", "8"}, {"--save", "run"});
  const fs::path ledger = file_in("run", ".ledger");
  std::string bytes = read(ledger);
  write(ledger, bytes.substr(0, 200));
  EXPECT_TRUE(is_refused(cuguard({"report", "run"}), "is cut short"));
  bytes[offsetof(ledger::Header, version)] = 9;
  write(ledger, bytes);
  EXPECT_TRUE(is_refused(cuguard({"report", "run"}), "newer version"));
  write(ledger, "something else");
  EXPECT_TRUE(is_refused(cuguard({"report", "run"}), "not a cuguard ledger"));
  EXPECT_TRUE(is_refused(cuguard({"report", "tmp"}), "has no ledger"));
  EXPECT_TRUE(is_refused(cuguard({"report", "absent"}), "no such folder"));
}

TEST_F(SavedRuns, OfAProgramWithoutCudaSaySo) {
  act({}, {"--save", "run"});
  EXPECT_TRUE(has(report_on("run").out, "no CUDA call was seen"));
}

TEST_F(SavedRuns, HaveEveryFindingFromBeforeAKill) {
  std::mt19937 generator(1);
  const std::string preload =
      fmt::format("LD_PRELOAD={} {}/lib/cuguard/sim/libcuguard_sim.so", kLibrary, kBuild);
  for (int round = 0; round < 200; ++round) {
    fs::remove_all(folder / "run");
    fs::create_directory(folder / "run");
    Background job(
        {"env", preload, "CUGUARD_OPTIONS=simulate run=run/job", kActor, "find-for-ever"}, folder);
    // Some kills are to fall while the ledger is being created.
    const bool is_early = round % 4 == 0;
    const std::string first = is_early ? "" : job.read_line() + "\n";
    std::this_thread::sleep_for(
        std::chrono::microseconds(generator() % (is_early ? 20'000 : 5'000)));
    kill(job.pid(), SIGKILL);
    const std::size_t announced = split(first + job.finish().out, "\n").size() - 1;
    const fs::path path = file_in("run", ".ledger");
    ASSERT_GE(path.empty() ? 0 : ledger::read(path).findings.size(), announced)
        << "round " << round;
  }
}

TEST_F(SavedRuns, PastTheirLimitKeepTotalsRightAndSaySo) {
  const Report report = act({"leak-sites", "3000", "free-twice", "say", "done"},
                            {"--ledger-limit", "1", "--print-limit", "1"});
  EXPECT_EQ(report.out, "done\n");
  EXPECT_EQ(reported("/summary/leaked_bytes"), "24000");
  EXPECT_EQ(report.of_kind("double-free").size(), 1U);
  EXPECT_TRUE(has(report.err, "dropped at a limit"));
  EXPECT_TRUE(has(act({"leak-deep", "300"}).err, "the outer frames of 1 deep stack"));
}

TEST_F(SavedRuns, OnAFullOrReadOnlyDiskNeverLookClean) {
  const auto on_disk = [&](const std::string& options, const Words& command) {
    return run(Words{"unshare", "-rm", "sh", "-c",
                     R"(mount -t tmpfs -o "$0" disk tmp && exec "$@")", options} +
               command);
  };
  if (on_disk("ro", {"true"}).status != 0) GTEST_SKIP() << "needs a mount namespace";
  const Words steps{"leak-sites", "1000", "say", "done"};
  const Words launched = Words{kLauncher, "--simulate", "--leak-check", "no", kActor} + steps;
  const Words linked =
      Words{"env", "CUGUARD_OPTIONS=simulate leak-check=no", kActor + "_linked"} + steps;
  // No room for a ledger, and no room for it to grow.
  for (const auto& [options, command] : {std::pair{"size=16k", launched},
                                         {"size=200k", launched},
                                         {"size=16k", linked},
                                         {"size=200k", linked},
                                         {"ro", linked}}) {
    const Result result = on_disk(options, command);
    EXPECT_EQ(result.out, "done\n") << options;
    EXPECT_EQ(result.status, 23) << options << result.err;
  }
  EXPECT_TRUE(is_refused(on_disk("ro", launched), "Read-only file system"));
  EXPECT_EQ(on_disk("size=16m", launched).status, 0);
}

TEST_F(SavedRuns, AtALimitOnFileSizeNeverLookClean) {
  for (const char* blocks : {"16", "400"}) {
    const Result result = cuguard(
        {"--simulate", "--leak-check", "no", "bash", "-c",
         fmt::format("ulimit -f {}; \"$0\" leak-sites 1000 say done; true", blocks), kActor});
    EXPECT_EQ(result.out, "done\n");
    EXPECT_TRUE(has(result.err, "cuguard: INCOMPLETE"));
    EXPECT_EQ(result.status, 23);
  }
}

TEST_F(SavedRuns, WithNoTemporaryFolderGiveAPlainReport) {
  const Result result = run({"env", "TMPDIR=/proc", "CUGUARD_OPTIONS=simulate", kActor + "_linked",
                             "leak", "8", "say", "done"});
  EXPECT_EQ(result.out, "done\n");
  EXPECT_TRUE(has(result.err, "cannot create /proc/cuguard"));
  EXPECT_TRUE(has(result.err, "error: leak"));
  EXPECT_EQ(result.status, 23);
}

TEST_F(SavedRuns, PointOutSteadyGrowthButNotABurst) {
  const Report steady = act({"grow", "100"});
  ASSERT_EQ(steady.of_kind("growth").size(), 1U);
  EXPECT_TRUE(steady.findings[0].passes_mark(kActorSource, "growth"));
  EXPECT_EQ(steady.status, 0);
  EXPECT_TRUE(act({"burst", "100"}).findings.empty());
}

TEST_F(SavedRuns, CanBeReportedSnapshottedAndWatchedWhileTheyRun) {
  Background job({kLauncher, "--simulate", kActor, "serve"}, folder);
  const std::string pid = std::to_string(job.pid());
  ASSERT_EQ(job.ask(""), "served");
  EXPECT_TRUE(has(report_on(pid).out, "still running"));
  EXPECT_EQ(cuguard({"snapshot", pid, "before"}).status, 0);
  EXPECT_TRUE(is_refused(cuguard({"snapshot", pid, "before"}), "holds a run already"));

  Background watch({kLauncher, "watch", pid, "--json", "--interval", "10"}, folder);
  EXPECT_EQ(json_at(watch.read_line(), "/sites/0/growth_bytes"), "0");
  job.ask("");
  job.ask("");
  std::string sample = watch.read_line();
  while (json_at(sample, "/sites/1/growth_count") != "2") sample = watch.read_line();
  EXPECT_EQ(json_at(sample, "/sites/0/growth_bytes"), "2048");
  EXPECT_EQ(json_at(sample, "/sites/1/resource"), "stream");

  cuguard({"snapshot", pid, "after"});
  EXPECT_EQ(job.finish().status, 23);
  EXPECT_EQ(watch.finish().status, 0);
  EXPECT_TRUE(has(cuguard({"diff", "before", "after"}).out, "+2.0 KiB       +2     3.0 KiB"));
  EXPECT_EQ(cuguard({"diff", "after", "after"}).out, "no site has grown or shrunk\n");
  EXPECT_EQ(report_on("after").status, 0);
}

TEST_F(SavedRuns, PutTheirProcessIdInThePathOfAReportOrADiff) {
  act({"leak", "8"}, {"--save", "before"});
  act({"leak", "24"}, {"--save", "after"});
  const std::string pid = reported("/summary/processes/0/pid");
  cuguard({"report", "after", "--json", "r%p.json"});
  cuguard({"diff", "before", "after", "--json", "d%p.json"});
  EXPECT_EQ(json_at(read("r" + pid + ".json"), "/summary/leaked_bytes"), "24");
  EXPECT_EQ(json_at(read("d" + pid + ".json"), "/sites/0/growth_bytes"), "16");
}

// Yesterday's program, and today's: its lines have moved, and it has one more leak.
class TwoBuilds : public System {
 protected:
  void build(const std::string& above, const std::string& extra) const {
    write("app.cpp",
          fmt::format("#include <cuda_runtime_api.h>\n{}void* take(int n) {{\n  void* p;\n  "
                      "cudaMalloc(&p, n);\n  return p;\n}}\nint main() {{\n  take(10);\n{}}}\n",
                      above, extra));
    ASSERT_EQ(run({CUGUARD_NVCC, "-g", "app.cpp", "-o", "app"}).status, 0);
  }
};

TEST_F(TwoBuilds, ShareSuppressionsAndSites) {
  build("", "");
  EXPECT_EQ(check({"./app"}, {"--generate-suppressions", "known.supp", "--save", "old"}).status,
            23);
  EXPECT_TRUE(has(check({"./app"}, {"--suppressions", "known.supp"}).err, "suppressed 1 finding"));

  build("\n\nint unrelated() { return 1; }\n", "  take(20);\n");
  const Report today = check({"./app"}, {"--suppressions", "known.supp", "--save", "new"});
  ASSERT_EQ(today.kinds(), Words{"leak"});
  EXPECT_EQ(today.findings[0].bytes, 20U);
  const std::string changes = cuguard({"diff", "old", "new", "--json", "-"}).out;
  EXPECT_EQ(json_at(changes, "/sites/0/growth_bytes"), "20");
  EXPECT_EQ(json_at(changes, "/sites/1"), "null");

  write("known.supp", read("known.supp") + "leak:long_gone # kept\n");
  check({"./app"}, {"--suppressions", "known.supp", "--generate-suppressions", "known.supp"});
  const Report quiet = check({"./app"}, {"--suppressions", "known.supp"});
  EXPECT_EQ(quiet.status, 0);
  EXPECT_TRUE(has(quiet.err, "unused suppression: known.supp:5: leak:long_gone"));
}

}  // namespace
}  // namespace cuguard::test
