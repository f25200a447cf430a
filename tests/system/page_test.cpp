// The HTML report, in a browser. Each test makes pages, and a script of tests/page uses them.

#include <fmt/format.h>

#include "harness.hpp"
#include "scripted_ledger.hpp"

namespace cuguard::test {
namespace {

using namespace std::chrono_literals;

class Page : public System {
 protected:
  static constexpr std::uint64_t kMiB = 1 << 20;
  static constexpr std::uint64_t kGiB = 1 << 30;

  void SetUp() override {
    if (!has_browser()) GTEST_SKIP() << "needs Chromium, and what scripts/setup --tests installs";
  }

  // A frame at the line of the actor that has this mark.
  static ScriptedLedger::Place at(const std::string& function, const std::string& mark) {
    return {function, kSource + "/" + kActorSource,
            static_cast<std::uint32_t>(marked_line(kActorSource, mark))};
  }

  static cuguard::Finding worded(Kind kind, std::string_view message) {
    return cuguard::Finding(kind).with(Fact::message, message);
  }

  void save(const std::string& run, ScriptedLedger& ledger) const {
    fs::create_directory(folder / run);
    write(fmt::format("{}/{}.ledger", run, ledger.header().pid), ledger.finish());
  }

  // Writes RUN.html, and returns the text report.
  std::string render(const std::string& run) const {
    const Result result = cuguard({"report", run, "--html", run + ".html"});
    EXPECT_TRUE(fs::exists(folder / (run + ".html"))) << result.err;
    return result.out;
  }

  void expect_passes(const std::string& script, const Words& arguments = {}) const {
    const Result result = run(Words{"node", kSource + "/tests/page/" + script} + arguments);
    EXPECT_EQ(result.status, 0) << result.out << result.err;
  }
};

TEST_F(Page, ShowsTensorsWithTheirPoolBesideThem) {
  check(tensor_user({"runs_out", "--fixed"}), {"--html", "tensors.html"});
  expect_passes("tensors.js");
}

TEST_F(Page, ShowsARealRunAtEachWidthAndByKeyboard) {
  const std::string hostile = "</script><img onerror=alert(1) src=x>";
  fs::create_directory(folder / "<");
  fs::copy_file(kActor, folder / ("<" + hostile.substr(1)));
  check({"./" + hostile, "leak", "1048576", "name", hostile, "free-twice", "pool", "64",
         "leak-sites", "60", "grow", "100"},
        {"--html", "run.html"});
  expect_passes("real_run.js", {hostile});
}

TEST_F(Page, IsGreenOnlyForARunThatWasCheckedToItsEnd) {
  act({"leak", "8", "free"}, {"--html", "clean.html"});
  check({"true"}, {"--html", "unchecked.html"});
  act({"leak", "8", "raise", "9"}, {"--html", "killed.html"});
  ScriptedLedger stopped(-1, 0s, 1s);
  stopped.header().flags = ledger::kCannotGrow;
  save("stopped", stopped);
  render("stopped");
  expect_passes("verdicts.js");
}

TEST_F(Page, AddsUpRanksOnlyWhereTheyOverlap) {
  // Ranks 0 and 1 share a GPU, and meet on it from 40 s to 50 s. Rank 12 has its own "device 0".
  ScriptedLedger first(0, 0s, 100s);
  ScriptedLedger second(1, 5s, 100s);
  ScriptedLedger apart(12, 0s, 100s);
  const auto step_in = [](ScriptedLedger& rank) {
    return rank.stack({at("Model::step", "growth"), at("main", "leak")});
  };
  first.hold({step_in(first), 300 * kMiB, 10s, 50s});
  second.hold({step_in(second), 200 * kMiB, 40s, 60s});
  second.hold({second.stack({at("evaluate", "serve"), at("main", "leak")}), 400 * kMiB, 70s, 80s});
  apart.hold({step_in(apart), 100 * kMiB, 85s, {}});
  for (ScriptedLedger* rank : {&first, &second}) {
    rank->identify(0, 7);
    rank->find(worded(Kind::double_free, "cudaFree was given a block twice")
                   .with(Role::here, rank->stack({at("shut_down", "double-free")})),
               90s);
    save("ranks", *rank);
  }
  apart.identify(0, 8);
  save("ranks", apart);
  EXPECT_TRUE(has(render("ranks"),
                  "peak 500.0 MiB on device 0 of ranks 0-1 (2 processes together), 100.0 MiB on "
                  "device 0 of rank 12;"));
  expect_passes("ranks.js");
}

TEST_F(Page, ShowsADayOnEightDevices) {
  ScriptedLedger day(-1, 0h, 24h);
  const ScriptedLedger::Place main = at("main", "leak");
  const StackId weights = day.stack(
      {at("training::distributed::ShardedParameterServer<training::optimizers::AdamW<float>, "
          "training::HierarchicalAllReduce>::allocate_shard",
          "inlined"),
       main});
  const StackId batch = day.stack({at("load_batch", "growth"), main});
  for (int device = 0; device < 8; ++device) {
    day.hold({weights, (10 + device) * kGiB, 10min, 23h, device});
    day.hold({batch, 30 * kGiB, 2h * (device + 1), 2h * (device + 1) + 1h, device, Space::managed});
  }
  day.hold({batch, 4 * kGiB, 1h, 20h, 0, Space::pinned});
  day.find(worded(Kind::double_free, "freed twice").with(Role::here, batch), 5h + 30min);
  day.find(worded(Kind::invalid_free, "never allocated").with(Role::here, batch), 5h + 31min);
  day.find(worded(Kind::api_error, "a call failed").with(Role::here, weights), 23h + 50min);
  save("day", day);
  render("day");
  expect_passes("long_run.js");
}

TEST_F(Page, ShowsKernelsRacesAndWhatIsLost) {
  ScriptedLedger bugs(-1, 0s, 10s);
  const auto in = [&](const std::string& function, const std::string& mark) {
    return bugs.stack({at(function, mark), at("main", "leak")});
  };
  const StackId allocated = in("make_buffer", "inlined");
  const SiteId site = bugs.hold({allocated, kMiB, 1s, 9s});
  bugs.find(worded(Kind::buffer_overrun, "kernel scale writes past a block")
                .with(Use::kernel_access)
                .with(Role::kernel, bugs.stack({at("store", "read"), at("scale", "growth")}, true))
                .with(Role::here, in("run_scale", "serve")),
            2s);
  bugs.find(worded(Kind::stream_race, "a kernel reads what a copy may still be writing")
                .with(Role::here, in("consume", "read"))
                .with(Role::stream, in("make_compute_stream", "serve"))
                .with(Role::raced, in("upload", "growth"))
                .with(Role::raced_stream, in("make_copy_stream", "one-rank"))
                .with(Role::allocated, allocated),
            3s);
  cuguard::Finding stackless = worded(Kind::out_of_memory, "too much is held");
  stackless.severity = Severity::error;
  stackless.holdings = {{site, 1, kMiB}};
  bugs.find(stackless, 4s);
  for (const std::uint64_t is_reachable : {0, 1}) {
    cuguard::Finding traced = worded(Kind::growth, "blocks pile up");
    traced.severity = Severity::error;
    traced.with(Fact::reachable, is_reachable)
        .with(Role::here, in(is_reachable != 0 ? "keep" : "drop", "growth"));
    bugs.find(traced, 5s + 1s * is_reachable);
  }
  cuguard::Finding bare = worded(Kind::api_error, "a call failed");
  bare.severity = Severity::warning;
  bugs.find(bare, 7s);
  save("bugs", bugs);
  render("bugs");
  expect_passes("findings.js");
}

TEST_F(Page, ShowsWhatIsLostAndWhoPassedTheBudget) {
  cuguard({"--simulate", "--leak-check", "lost", "--max-peak", "1000", "--html", "heap.html",
           kBuild + "/tests/heap_user", "keep", "table"});
  expect_passes("host_heap.js");
}

}  // namespace
}  // namespace cuguard::test
