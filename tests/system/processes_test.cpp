// The three ways in, the ways a process can end, and jobs of many processes.

#include <fmt/format.h>

#include <csignal>

#include "harness.hpp"

namespace cuguard::test {
namespace {

const std::string kPlugin = kBuild + "/tests/libplugin";

enum class Way { launcher, preloaded, linked, linked_last };

class Ways : public System, public testing::WithParamInterface<std::tuple<Way, Device>> {
 protected:
  void SetUp() override { SKIP_WITHOUT(std::get<Device>(GetParam())); }

  Report act(const Words& steps) const {
    const auto [way, device] = GetParam();
    const std::string options =
        fmt::format("CUGUARD_OPTIONS=json=report.json simulate={}", device == Device::simulated);
    if (way == Way::launcher) return check(Words{kActor} + steps, {}, device);
    if (way == Way::preloaded) {
      return with_report(Words{"env", options, "LD_PRELOAD=" + kLibrary, kActor} + steps);
    }
    return with_report(
        Words{"env", options, kActor + (way == Way::linked ? "_linked" : "_linked_last")} + steps);
  }
};

TEST_P(Ways, GiveTheSameFindings) {
  const Report report = act({"leak", "100", "free-twice", "say", "out", "chdir", "/"});
  ASSERT_EQ(report.kinds(), (Words{"double-free", "leak"})) << report.err;
  EXPECT_TRUE(report.findings[1].passes_mark(kActorSource, "leak"));
  EXPECT_EQ(report.findings[1].message,
            "100 B of device memory from cudaMalloc was never released");
  EXPECT_EQ(report.status, 23);
  EXPECT_EQ(report.out, "out\n0\n");
  EXPECT_TRUE(fs::is_empty(folder / "tmp"));
}

TEST_P(Ways, LeaveCleanAndFailingProgramsTheirStatus) {
  EXPECT_EQ(act({"leak", "8", "free"}).status, 0);
  EXPECT_EQ(act({"leak", "8", "exit", "6"}).status, 6);
  EXPECT_TRUE(has(act({}).err, "no CUDA call was seen"));
}

TEST_P(Ways, ReportWhatWasFoundBeforeASuddenEnd) {
  for (const int signal : {SIGABRT, SIGTERM, SIGKILL, 0}) {
    const Report report =
        act(Words{"leak", "8", "free-twice"} +
            (signal != 0 ? Words{"raise", std::to_string(signal)} : Words{"_exit", "6"}));
    EXPECT_EQ(report.kinds(), Words{"double-free"}) << report.err;
    EXPECT_EQ(report.of_kind("still-live").size(), 1U);
    EXPECT_EQ(report.status, signal != 0 ? -signal : 6);
  }
  EXPECT_TRUE(fs::is_empty(folder / "tmp"));
}

TEST_P(Ways, ExplainAFaultAndStillRunTheProgramsHandler) {
  for (const Words& steps :
       {Words{"handle-faults", "leak", "8", "read"}, Words{"leak", "8", "handle-faults", "read"}}) {
    const Report report = act(steps);
    ASSERT_EQ(report.kinds(), Words{"device-pointer-on-host"}) << report.err;
    EXPECT_TRUE(report.findings[0].passes_mark(kActorSource, "read"));
    EXPECT_EQ(report.out, "handled\n");
    EXPECT_EQ(report.status, 42);
  }
  EXPECT_EQ(act({"free-twice", "read"}).kinds(), Words{"double-free"});
}

const auto kWays = testing::Values(Way::launcher, Way::preloaded, Way::linked, Way::linked_last);

std::string name_of_way(const testing::TestParamInfo<Ways::ParamType>& info) {
  return Words{"launcher", "preloaded", "linked", "linked_last"}.at(info.index);
}

INSTANTIATE_TEST_SUITE_P(Simulated, Ways,
                         testing::Combine(kWays, testing::Values(Device::simulated)), name_of_way);
INSTANTIATE_TEST_SUITE_P(Gpu, Ways, testing::Combine(kWays, testing::Values(Device::gpu)),
                         name_of_way);

using Processes = System;

TEST_F(Processes, PreloadingRefusesBadOptionsBeforeTheProgramRuns) {
  const auto attempt = [&](const std::string& options) {
    return run(
        {"env", "LD_PRELOAD=" + kLibrary, "CUGUARD_OPTIONS=" + options, kActor, "say", "ran"});
  };
  EXPECT_TRUE(is_refused(attempt("pasive=1"), "did you mean passive?"));
  EXPECT_TRUE(is_refused(attempt("json=missing/r.json"), "cannot write missing/r.json"));
  EXPECT_TRUE(is_refused(attempt("fail-allocation=each"), "needs the launcher"));
  for (const std::string name : {"json", "html", "sarif", "log-file", "generate-suppressions"}) {
    EXPECT_TRUE(is_refused(attempt(name + "=-"), "only the launcher can write")) << name;
  }
}

TEST_F(Processes, APreloadedScriptKeepsItsProgramsReport) {
  const Report report =
      with_report({"env", "LD_PRELOAD=" + kLibrary, "CUGUARD_OPTIONS=simulate json=report.json",
                   "bash", "-c", "ls > /dev/null; \"$0\" leak 8; true", kActor});
  EXPECT_EQ(report.kinds(), Words{"leak"});
  EXPECT_FALSE(has(report.err, "no CUDA call"));
}

TEST_F(Processes, WithoutTheReporterTheLibraryReportsByItself) {
  fs::copy(kBuild + "/lib", folder / "lib", fs::copy_options::recursive);
  const Result result = run({"env", "LD_PRELOAD=" + (folder / "lib/libcuguard.so").string(),
                             "CUGUARD_OPTIONS=simulate", kActor, "leak", "8"});
  EXPECT_EQ(result.status, 23);
  EXPECT_TRUE(has(result.err, "error: leak"));
  EXPECT_TRUE(has(result.err, "__libc_start_main"));
  EXPECT_TRUE(fs::is_empty(folder / "tmp"));
}

TEST_F(Processes, TheHeaderWorksWithAndWithoutTheLibrary) {
  const std::string program = kBuild + "/tests/plain_c";
  EXPECT_EQ(run({program}).out, "active 0, grown 0, sees CUDA 0\n");
  EXPECT_EQ(cuguard({program}).out, "active 1, grown 0, sees CUDA 0\n");
}

TEST_F(Processes, ChildrenAreFollowed) {
  const Words script{"sh", "-c", "\"$0\" leak 8; \"$0\" fork leak 8", kActor};
  const Report report = check(script);
  ASSERT_EQ(report.kinds(), Words{"leak"});
  EXPECT_EQ(report.findings[0].count, 2U);
  EXPECT_EQ(check(script, {"--target-processes", "application-only"}).kinds(), Words{});
}

TEST_F(Processes, ALibraryThatWasClosedStillGivesItsLines) {
  const Report report = act({"plugin", kPlugin + "_static.so", "plugin", kPlugin + "_shared.so"});
  ASSERT_EQ(report.kinds(), (Words{"leak", "leak"})) << report.err;
  for (const Finding& leak : report.findings) {
    EXPECT_TRUE(leak.passes_mark("tests/programs/plugin.cu", "plugin"));
  }
}

TEST_F(Processes, ManyThreadsWithForkAndDlcloseGiveNoFinding) {
  for (const char* runtime : {"_static.so", "_shared.so"}) {
    const Report report = act({"stress", kPlugin + runtime});
    EXPECT_EQ(report.kinds(), Words{}) << report.err;
    EXPECT_EQ(report.status, 0);
  }
}

TEST_F(Processes, AForkLeavesTheLoaderFreeInTheChild) {
  EXPECT_EQ(act({"leak", "8", "free", "fork-beside-dlclose"}).status, 0);
}

TEST_F(Processes, AProgramMayHaveItsOwnAllocator) {
  const Report report = check({kBuild + "/tests/own_allocator", kPlugin + "_shared.so"});
  EXPECT_EQ(report.kinds(), Words{"leak"}) << report.err;
  EXPECT_EQ(report.status, 23);
}

TEST_F(Processes, TheLibrarysMemoryNeverMeetsTheProgramsHeap) {
  expect_no_allocator_in(kLibrary);
  // Nor does it give any of its own to the hooks on the program's free and delete.
  const std::string calls =
      "objdump -d \"$0\" | grep -E '(call|jmp) .*<(free|realloc|_Zd[la]Pvm?)>'";
  const Result found = run({"sh", "-c", calls, kLibrary});
  EXPECT_EQ(found.out + found.err, "");
}

TEST_F(Processes, AnOlderRuntimeIsReadByItsOwnParameters) {
  const Report report =
      with_report({kLauncher, "--json", "report.json", kBuild + "/tests/old_program_12_8"});
  EXPECT_EQ(report.out, "0 0 0\n400 400 400\n");
  EXPECT_EQ(report.kinds(), Words(3, "use-after-free")) << report.err;
}

TEST_F(Processes, ARuntimeOfAnUnknownReleaseGetsAllItsArguments) {
  const Report report =
      with_report({kLauncher, "--json", "report.json", kBuild + "/tests/old_program_unknown"});
  EXPECT_EQ(report.out, "0 0 0\n0 0 0\n");
  EXPECT_EQ(report.kinds(), Words{}) << report.err;
}

TEST_F(Processes, MpiRanksAreMerged) {
  const Result job =
      run({"mpirun", "--allow-run-as-root", "--oversubscribe", "--host", "localhost:4", "--mca",
           "oob_tcp_if_include", "lo", "-n", "4", kLauncher, "--simulate", "--save", "run", "--",
           "sh", "-c",
           "sleep 0.$((OMPI_COMM_WORLD_RANK * 3)); exec \"$0\" leak 1024 leak-on-rank 2", kActor});
  EXPECT_EQ(job.status, 23) << job.err;
  const Report report = report_on("run");
  ASSERT_EQ(report.kinds(), (Words{"leak", "leak"})) << report.out;
  EXPECT_EQ(report.findings[0].count, 4U);
  EXPECT_EQ(report.findings[0].ranks, (std::vector{0, 1, 2, 3}));
  EXPECT_EQ(report.findings[1].ranks, std::vector{2});
  EXPECT_TRUE(has(report.out, "on ranks 0-3"));
  EXPECT_TRUE(has(report.out, "peak memory by rank: 0: 1.0 KiB, 1: 1.0 KiB"));
}

TEST_F(Processes, RanksOfTorchrunAndSrunAreKnown) {
  EXPECT_EQ(check({"env", "SLURM_PROCID=5", kActor, "leak", "8"}).findings.at(0).ranks,
            std::vector{5});
  EXPECT_EQ(check({"env", "SLURM_PROCID=5", "RANK=11", kActor, "leak", "8"}).findings.at(0).ranks,
            std::vector{11});
}

class PythonStacks : public System, public testing::WithParamInterface<int> {
 protected:
  // From PATH, from scripts/setup, or from pyenv, which keeps all but one version off PATH.
  std::string find_interpreter() const {
    const std::string script =
        R"(for python in python3.$0 "$1/.conda/python3.$0/bin/python3.$0" "${PYENV_ROOT:-$HOME/.pyenv}"/versions/3.$0.*/bin/python; do
                                    "$python" -c 'import ctypes, sys; print(sys.executable, end="")' && break; done)";
    return run({"sh", "-c", script, std::to_string(GetParam()), kSource}).out;
  }
};

TEST_P(PythonStacks, TakeThePlaceOfTheInterpretersFrames) {
  const std::string python = find_interpreter();
  if (python.empty()) GTEST_SKIP() << "this Python version is not installed";
  const std::string script = "tests/programs/leak_from_python.py";
  const Report report = check({python, kSource + "/" + script, kPlugin + "_shared.so"});
  ASSERT_EQ(report.kinds(), Words{"leak"}) << report.err;
  std::vector<Frame> stack = report.findings[0].stacks.at("stack");
  std::erase_if(stack, [](const Frame& frame) {
    return !frame.file.ends_with(".py") && !frame.file.ends_with(".cu");
  });
  ASSERT_EQ(stack.size(), 4U) << report.err;
  EXPECT_EQ(stack[0].function, "leak_in_plugin");
  EXPECT_EQ(stack[1].function, "größe");
  EXPECT_EQ(stack[1].line, marked_line(script, "inner"));
  EXPECT_EQ(stack[2].line, marked_line(script, "outer"));
  EXPECT_EQ(stack[3].function, "<module>");
  EXPECT_FALSE(has(report.err, "_PyEval"));
}

INSTANTIATE_TEST_SUITE_P(Python3, PythonStacks, testing::Range(8, 15));

}  // namespace
}  // namespace cuguard::test
