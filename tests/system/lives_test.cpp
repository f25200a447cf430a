// Correct programs in unusual circumstances run unchanged, and a bug in one is still reported.

#include <fmt/format.h>
#include <unistd.h>

#include "harness.hpp"
#include "text/strings.hpp"

namespace cuguard::test {
namespace {

const std::string kLives = kBuild + "/tests/lives";
const Words kPreloaded{"env", "LD_PRELOAD=" + kLibrary, "CUGUARD_OPTIONS=simulate"};

class Lives : public System {
 protected:
  Report live(const Words& way, const Words& options = {}) const {
    return check(Words{kLives} + way, options);
  }

  testing::AssertionResult is_clean(const Result& result) const {
    if (result.status == 0) return has(result.err, "cuguard: no errors");
    return testing::AssertionFailure() << result.status << ": " << result.err;
  }

  // Builds a program whose lambda leaks, and whose last call is a free too many.
  void build(const Words& flags) const {
    write("app.cpp", R"(#include <cuda_runtime_api.h>
      namespace { struct Pool { void* take() { void* p;
        cudaMalloc(&p, 8);
        return p; } }; }
      __attribute__((noinline)) void drop(void* p) {
        cudaFree(p); }
      int main(int n, char**) {
        const auto leak = [](int) {
          return Pool().take(); };
        leak(n);
        void* p = Pool().take();
        cudaFree(p);
        drop(p);
        return 0; })");
    const Result built = run(Words{CUGUARD_NVCC, "-g", "app.cpp", "-o", "app"} + flags);
    ASSERT_EQ(built.status, 0) << built.err;
  }
};

TEST_F(Lives, AThreadIsCancelledOnlyAtItsOwnCalls) { EXPECT_TRUE(is_clean(live({"cancel"}))); }

TEST_F(Lives, AThreadMayBeUnwoundThroughAHook) {
  const Result result = cuguard({kBuild + "/tests/cancelled_wait"});
  EXPECT_EQ(result.out, "cancelled\n");
  EXPECT_TRUE(is_clean(result));
}

TEST_F(Lives, AChildMayOutliveItsParent) {
  EXPECT_EQ(live({"outlive"}).kinds(), Words{"double-free"});
}

TEST_F(Lives, TheLedgerGrowsWithNoDescriptorLeft) {
  EXPECT_TRUE(is_clean(live({"use-all-descriptors"})));
}

TEST_F(Lives, AProgramThatAdoptsOrphansGetsNone) {
  EXPECT_TRUE(is_clean(run(kPreloaded + Words{kLives, "wait-for-all"})));
}

TEST_F(Lives, TheReportStaysOutOfAFileThatTookStderrsNumber) {
  const auto from_shell = [&](const std::string& script) {
    return run(Words{"sh", "-c", script, "sh"} + kPreloaded + Words{kLives, "reuse-stderr"});
  };
  EXPECT_TRUE(has(from_shell("\"$@\"; true").err, "error: double-free"));
  EXPECT_EQ(read("data"), "");
  from_shell("(\"$@\" 2> log); true");
  EXPECT_TRUE(has(read("log"), "error: double-free"));
}

TEST_F(Lives, AFaultIsExplainedFromASmallSignalStack) {
  const Report report = live({"small-stack"});
  EXPECT_EQ(report.status, 7);
  ASSERT_EQ(report.kinds(), Words{"device-pointer-on-host"});
  EXPECT_TRUE(report.findings[0].passes_mark("tests/programs/lives.cpp", "small-stack"));
  EXPECT_EQ(report.findings[0].stacks.at("stack").back().function, "main");
}

TEST_F(Lives, AVforkChildHasSignalActionsOfItsOwn) { EXPECT_EQ(live({"vfork"}).status, 7); }

TEST_F(Lives, ASignalsHandlerMayExit) {
  for (int delay = 3000; delay < 5000; delay += 137) {
    const Words program{"timeout", "-sKILL",          "20",
                        kLives,    "exit-in-handler", std::to_string(delay)};
    EXPECT_EQ(run((delay % 2 == 0 ? kPreloaded : Words{kLauncher, "--simulate"}) + program).status,
              7);
  }
}

TEST_F(Lives, AProcessMayBecomeAnotherUser) {
  if (geteuid() != 0) GTEST_SKIP() << "needs root";
  for (const fs::path& each : {folder, folder / "tmp"}) fs::permissions(each, fs::perms::all);
  for (const char* way : {"nobody-first", "nobody-later"}) {
    for (const Words& options : {Words{}, Words{"--save", way}}) {
      const Report report = live({way}, options);
      EXPECT_EQ(report.kinds(), Words{"double-free"}) << report.err;
      EXPECT_FALSE(has(report.err, "INCOMPLETE"));
    }
    EXPECT_TRUE(has(cuguard({"report", way}).out, "error: double-free"));
  }
  EXPECT_TRUE(fs::is_empty(folder / "tmp"));
}

TEST_F(Lives, ACrashInAContainerIsReportedOnce) {
  const Words container{"unshare", "-rpf", "--mount-proc"};
  if (run(container + Words{"true"}).status != 0) GTEST_SKIP() << "needs a process namespace";
  for (const Words& first : {Words{}, Words{"sh", "-c", "\"$@\"; exit 9", "sh"}}) {
    const Result result = run(container + first + kPreloaded + Words{kLives, "abort"});
    EXPECT_NE(result.status, 0);
    EXPECT_TRUE(has(result.err, "cuguard: 1 error"));
    EXPECT_EQ(result.err.find("cuguard: 1 error"), result.err.rfind("cuguard: 1 error"));
  }
}

TEST_F(Lives, APluginThatIsReloadedIsOneSite) {
  for (const auto& [runtime, rounds] : {std::pair{"shared", 100U}, {"static", 1200U}}) {
    const Report report = live({"reload", fmt::format("{}/tests/libplugin_{}.so", kBuild, runtime),
                                "leak_in_plugin", std::to_string(rounds)});
    ASSERT_EQ(report.kinds(), Words{"leak"}) << report.err;
    EXPECT_EQ(report.findings[0].count, rounds);
    EXPECT_FALSE(has(report.err, "driver calls only"));
  }
}

TEST_F(Lives, TooManyLookUpsAreSaidToGoUnchecked) {
  const std::string script = R"sh(
    runtime=$(ldd "$1" | awk '/libcudart/ { print $3 }')
    for i in $(seq "$3"); do mkdir -p "$i" && cp "$runtime" "$i/libcudart.so"; done
    nm -D --defined-only "$runtime" | grep -o ' cuda[A-Za-z]*@' | tr -d @ |
      "$2" "$1" look-up "$PWD"/*/libcudart.so)sh";
  for (const int copies : {2, 40}) {
    const Result result =
        run({"sh", "-c", script, "sh", kLives, kLauncher, std::to_string(copies)});
    EXPECT_EQ(result.status, 0) << result.err;
    EXPECT_EQ(contains(result.err, "further ones go unchecked"), copies == 40) << result.err;
  }
}

TEST_F(Lives, APluginThatPrefersItsOwnDependenciesIsChecked) {
  for (const Device device : {Device::simulated, Device::gpu}) {
    for (const char* runtime : {"shared", "static"}) {
      if (device == Device::gpu && !has_gpu()) continue;
      const std::string plugin = fmt::format("{}/tests/libplugin_{}.so", kBuild, runtime);
      const Report report =
          check({kLives, "reload", plugin, "leak_in_plugin", "1", "deep"}, {}, device);
      EXPECT_EQ(report.kinds(), Words{"leak"}) << report.err;
    }
  }
}

TEST_F(Lives, WeakImportsAndVariablesWithCudasNamesStayTheirOwn) {
  for (const char* program : {"/tests/wrapped_pic", "/tests/wrapped_copy"}) {
    EXPECT_EQ(cuguard({kBuild + program}).status, 7);
  }
}

TEST_F(Lives, AVendorsLibraryIsKnownThroughItsLink) {
  fs::copy(kBuild + "/tests/libplugin_shared.so", folder / "libnccl_net.so.2");
  fs::create_symlink("libnccl_net.so.2", folder / "libnccl_net.so");
  fs::copy(kBuild + "/tests/libplugin_shared.so", folder / "libnccl_user.so");
  EXPECT_EQ(act({"plugin", "./libnccl_net.so"}).kinds(), Words{});
  EXPECT_EQ(act({"plugin", "./libnccl_user.so"}).kinds(), Words{"leak"});
}

TEST_F(Lives, AProgramMayBeStartedByTheLoader) {
  const Report report = check({"/lib64/ld-linux-x86-64.so.2", kActor, "free-twice"});
  ASSERT_EQ(report.kinds(), Words{"double-free"}) << report.err;
  EXPECT_TRUE(has(report.err, "actor.cu:"));
}

TEST_F(Lives, AProgramMayRunUnderValgrindOrWithFewAddresses) {
  const Words limited{"sh", "-c", "ulimit -v 4000000; exec \"$@\"", "sh"};
  EXPECT_EQ(check(limited + Words{kLives, "free-twice"}).kinds(), Words{"double-free"});
  if (!has_program("valgrind")) GTEST_SKIP() << "needs valgrind";
  EXPECT_EQ(check({"valgrind", "-q", kLives, "free-twice"}).kinds(), Words{"double-free"});
}

TEST_F(Lives, TheWorkingFolderMayBeGone) {
  const Result result = run({"sh", "-c", R"(top=$PWD; mkdir gone; cd gone; rmdir ../gone
                                           "$0" --simulate --sarif "$top/s" "$1" free-twice)",
                             kLauncher, kLives});
  EXPECT_EQ(result.status, 23) << result.err;
  EXPECT_TRUE(has(read("s"), "double-free"));
}

TEST_F(Lives, DebugInformationMayBeSplitOrCompressed) {
  const auto expect_lines = [&] {
    const Report report = check({"./app"});
    ASSERT_EQ(report.of_kind("leak").size(), 1U) << report.err;
    EXPECT_TRUE(report.of_kind("leak")[0].passes("app.cpp", 3)) << report.err;
    EXPECT_TRUE(report.of_kind("leak")[0].passes("app.cpp", 10)) << report.err;
  };
  build({"-O2", "--keep", "-Xcompiler=-gsplit-dwarf"});
  expect_lines();
  build({"-Xlinker=--compress-debug-sections=zstd"});
  expect_lines();
}

TEST_F(Lives, ADebugBuildsSuppressionsServeAnOptimizedOne) {
  build({});
  const Report debug = check({"./app"}, {"--generate-suppressions", "known"});
  EXPECT_EQ(debug.kinds(), (Words{"double-free", "leak"}));
  EXPECT_TRUE(has(debug.err, "    main::lambda  "));
  build({"-O2"});
  EXPECT_TRUE(
      has(check({"./app"}, {"--suppressions", "known"}).err, "no errors, no leaks, 2 suppressed"));
}

TEST_F(Lives, AScriptIsFollowedBetweenItsPrograms) {
  Background job({kLauncher, "--simulate", "sh", "-c",
                  R"("$0" free-twice; echo between; read line; exec "$0" serve)", kActor},
                 folder);
  const std::string pid = std::to_string(job.pid());
  ASSERT_EQ(job.read_line(), "between");
  EXPECT_TRUE(has(cuguard({"report", pid}).out, "error: double-free"));
  EXPECT_EQ(json_at(cuguard({"watch", pid, "--json", "--interval", "10", "--samples", "1"}).out,
                    "/summary/errors"),
            "1");
  Background watch({kLauncher, "watch", pid, "--json", "--interval", "10"}, folder);
  for (int sample = 0; sample < 3; ++sample) EXPECT_NE(watch.read_line(), "");
  ASSERT_EQ(job.ask("\n"), "served");
  EXPECT_TRUE(has(cuguard({"report", pid}).out, "in 2 processes"));
  job.finish();
  EXPECT_EQ(watch.finish().status, 0);
}

}  // namespace
}  // namespace cuguard::test
