// The launcher's command line, and what it passes between the user and the program.

#include <csignal>

#include "harness.hpp"
#include "text/strings.hpp"

namespace cuguard::test {
namespace {

using Launcher = System;

TEST_F(Launcher, PassesArgumentsInputOutputAndStatus) {
  Background job(
      {kLauncher, "sh", "-c", "read x; echo \"$x|$1|$2\"; exit 7", "sh", "--json", "a b"}, folder);
  EXPECT_EQ(job.ask("in"), "in|--json|a b");
  const Result result = job.finish();
  EXPECT_EQ(result.status, 7);
  EXPECT_EQ(result.err, "cuguard: no CUDA call was seen, so nothing was checked\n");
}

TEST_F(Launcher, PassesSignalsOnAndDiesAsTheProgramDid) {
  Background job({kLauncher, "--simulate", kActor, "free-twice", "serve"}, folder);
  ASSERT_EQ(job.ask(""), "served");
  kill(job.pid(), SIGTERM);
  EXPECT_EQ(job.read_line(), "");
  const Result result = job.finish();
  EXPECT_EQ(result.status, -SIGTERM);
  EXPECT_TRUE(has(result.err, "error: double-free"));
  EXPECT_TRUE(has(result.err, "killed by SIGTERM"));
}

TEST_F(Launcher, ChoosesTheExitStatus) {
  EXPECT_EQ(act({"leak", "8"}).status, 23);
  EXPECT_EQ(act({"leak", "8"}, {"--error-exitcode", "9"}).status, 9);
  EXPECT_EQ(act({"leak", "8"}, {"--error-exitcode", "0"}).status, 0);
  EXPECT_EQ(act({"leak", "8", "exit", "5"}).status, 5);
  EXPECT_EQ(act({"leak", "8"}, {"--leak-check", "no"}).status, 0);
  EXPECT_EQ(act({"too-much"}).status, 0);
  EXPECT_EQ(act({"too-much"}, {"--fail-on", "warning"}).status, 23);
  EXPECT_EQ(act({}).status, 0);
  EXPECT_EQ(act({}, {"--require-cuda"}).status, 23);
  EXPECT_EQ(act({"free-twice", "say", "on"}, {"--halt-on-error"}).status, -SIGTRAP);
}

TEST_F(Launcher, RefusesBadInputBeforeTheProgramRuns) {
  const auto attempt = [&](const Words& options) {
    return cuguard(options + Words{"--", "echo", "ran"});
  };
  write("bad.supp", "leak:a\nlaek:b\n");
  EXPECT_TRUE(is_refused(attempt({"--jsno", "x"}), "unknown option --jsno; did you mean --json?"));
  EXPECT_TRUE(is_refused(attempt({"--json"}), "--json needs a value"));
  EXPECT_TRUE(is_refused(attempt({"--error-exitcode", "300"}), "from 0 to 255, not '300'"));
  EXPECT_TRUE(is_refused(attempt({"--tool", "racecheck"}), "only memcheck"));
  EXPECT_TRUE(is_refused(attempt({"--padding", "8"}), "cannot honour"));
  EXPECT_TRUE(is_refused(attempt({"--json", "missing/r.json"}), "cannot write missing/r.json"));
  EXPECT_TRUE(is_refused(attempt({"--html", "tmp"}), "Is a directory"));
  EXPECT_TRUE(is_refused(attempt({"--json", "r", "--html", "./r"}), "both be written"));
  EXPECT_TRUE(is_refused(attempt({"--save", "bad.supp/run"}), "cannot create the folder"));
  EXPECT_TRUE(is_refused(attempt({"--suppressions", "bad.supp"}),
                         "bad.supp:2: 'laek' is no kind of finding; did you mean leak?"));
  EXPECT_TRUE(is_refused(cuguard({}), "no program was given"));
  EXPECT_TRUE(is_refused(cuguard({"./absent"}), "cannot run ./absent", 127));
  EXPECT_TRUE(is_refused(cuguard({"./bad.supp"}), "Permission denied", 126));
  EXPECT_TRUE(is_refused(run({"env", "TMPDIR=/proc", kLauncher, "echo", "ran"}),
                         "cannot create a folder in /proc"));
}

TEST_F(Launcher, SaysThatEachContextHasAQuarantine) {
  EXPECT_TRUE(has(cuguard({"--help"}).out, "held back in each CUDA context"));
}

TEST_F(Launcher, WritesReportsWhereItIsTold) {
  const Result result = cuguard(
      {"--simulate", "--log-file", "log %p.txt", "--json", "-", kActor, "leak", "8", "chdir", "/"});
  const std::string pid = json_at(result.out.substr(2), "/summary/processes/0/pid");
  EXPECT_TRUE(has(read("log " + pid + ".txt"), "error: leak: 8 B of device memory"));
  EXPECT_EQ(result.err, "");
  EXPECT_TRUE(fs::is_empty(folder / "tmp"));
}

TEST_F(Launcher, KeepsTheRunWhenItsReportCannotBeWritten) {
  const Result result = cuguard({"--simulate", "--json", "/dev/full", kActor, "leak", "8"});
  EXPECT_EQ(result.status, 2);
  EXPECT_TRUE(has(result.err, "cannot write /dev/full: No space left"));
  const std::string kept(trim(split(result.err, "read it with: cuguard report ").back()));
  EXPECT_TRUE(has(cuguard({"report", kept}).out, "1 leak"));
}

TEST_F(Launcher, NamesInlinedFramesWithTheirSource) {
  const Report report = act({"leak", "4096"});
  const std::vector<Frame>& stack = report.findings.at(0).stacks.at("stack");
  EXPECT_EQ(stack.at(0).function, "allocate_inlined");
  EXPECT_EQ(stack.at(0).line, marked_line(kActorSource, "inlined"));
  EXPECT_EQ(stack.at(1).function, "leak");
  EXPECT_EQ(stack.back().function, "main");
  EXPECT_TRUE(has(report.err, "cudaMalloc(&last_block, bytes);"));
  EXPECT_TRUE(has(report.err,
                  "cuguard: 1 error, including 1 leak (4.0 KiB); peak 4.0 KiB on device 0; 1 CUDA "
                  "call checked; on the simulated"));
  EXPECT_FALSE(has(report.err, "\x1b"));
}

TEST_F(Launcher, GivesTheFactsOfAFindingInJson) {
  check({kBuild + "/tests/scenarios_static", "stale_pointer_after_its_address_would_be_reused"});
  const auto fact = [&](const std::string& name) { return reported("/findings/0/" + name); };
  EXPECT_EQ(fact("call"), "cudaLaunchKernel");
  EXPECT_EQ(fact("kernel"), "write_bytes");
  EXPECT_EQ(fact("parameter"), "1");
  EXPECT_EQ(fact("offset"), "8");
  EXPECT_EQ(fact("block_size"), "512");
  EXPECT_EQ(std::stoull(fact("address")), std::stoull(fact("block_address")) + 8);
  EXPECT_EQ(fact("size"), "null");
}

TEST_F(Launcher, SaysHowToGetLines) {
  run({"strip", "--strip-debug", "-o", "bare", kActor});
  const Report report = check({"./bare", "leak", "8"});
  EXPECT_TRUE(has(report.err, "bare+0x"));
  EXPECT_TRUE(has(report.err, "build it with -g"));
  EXPECT_EQ(report.findings.at(0).stacks.at("stack").at(0).function, "leak");
}

TEST_F(Launcher, FindsASeparateDebugFile) {
  run({"objcopy", "--only-keep-debug", kActor, "split.debug"});
  run({"objcopy", "--strip-debug", "--add-gnu-debuglink=split.debug", kActor, "split"});
  EXPECT_TRUE(check({"./split", "leak", "8"}).findings.at(0).passes_mark(kActorSource, "leak"));
}

TEST_F(Launcher, ExplainsWhoHoldsTheMemoryThatRanOut) {
  const Report report = act({"leak", "8388608", "too-much"});
  EXPECT_TRUE(
      has(report.err, "could not allocate 32.0 TiB of device memory: device 0 had 80.0 GiB free"));
  EXPECT_TRUE(has(report.err, "8.0 MiB in 1 block   allocate_inlined"));
  EXPECT_TRUE(has(report.err, "by library: actor 8.0 MiB"));
}

TEST_F(Launcher, NamesWhatTheSimulatedDeviceCannotDo) {
  EXPECT_TRUE(has(act({"unmodelled"}).err, "does not model cudaDeviceFlushGPUDirectRDMAWrites"));
  for (const char* mode : {"--strip-all", "--discard-all"}) {
    run({"strip", mode, "-o", "stripped", kActor});
    const Result result = cuguard({"--simulate", "./stripped", "say", "ran"});
    EXPECT_EQ(result.status, 2);
    EXPECT_TRUE(has(result.err, "linked statically and it is stripped"));
  }
}

TEST_F(Launcher, GpuSeesAStrippedRuntimeThroughTheDriver) {
  SKIP_WITHOUT(Device::gpu);
  run({"strip", "-o", "stripped", kActor});
  const Report report = check({"./stripped", "leak", "8", "free-twice"}, {}, Device::gpu);
  EXPECT_EQ(report.kinds(), (Words{"double-free", "leak"}));
  EXPECT_TRUE(has(report.err, "driver calls only for stripped (it is stripped)"));
  EXPECT_TRUE(has(report.findings.at(1).fix, "global destructor"));
}

TEST_F(Launcher, PassiveOnlyObserves) {
  const std::string scenarios = kBuild + "/tests/scenarios_static";
  EXPECT_EQ(check({scenarios, "kernel_writes_one_byte_too_far"}, {"--passive"}).kinds(), Words{});
  EXPECT_EQ(
      check({scenarios, "stale_pointer_after_its_address_would_be_reused"}, {"--passive"}).kinds(),
      Words{});
  EXPECT_EQ(check({scenarios, "harmless_addresses_in_launches"}, {"--passive"}).kinds(), Words{});
  EXPECT_EQ(act({"free-twice", "leak", "8"}, {"--passive"}).kinds(),
            (Words{"double-free", "leak"}));
}

TEST_F(Launcher, RunsAProgramBuiltWithAddressSanitizer) {
  for (const char* build : {"_asan", "_static_asan"}) {
    const Report report =
        check({"env", "LSAN_OPTIONS=detect_leaks=0", kActor + build, "free-twice", "leak", "8"});
    EXPECT_EQ(report.kinds(), (Words{"double-free", "leak"})) << report.err;
    EXPECT_EQ(report.status, 23);
  }
}

TEST_F(Launcher, DoctorDescribesAProgram) {
  run({"strip", "-o", "stripped", kActor});
  const std::string whole = cuguard({"doctor", kActor}).out;
  EXPECT_TRUE(has(whole, "static, with its symbols"));
  EXPECT_TRUE(has(whole, "debug information: present"));
  EXPECT_TRUE(has(cuguard({"doctor", kBuild + "/tests/scenarios_linked"}).out,
                  "PTX for sm_75, sm_80, sm_90, with lines"));
  EXPECT_TRUE(has(cuguard({"doctor", kBuild + "/tests/plain_c"}).out, "none of its own"));
  run({CUGUARD_NVCC, "-c", "-gencode=arch=compute_90,code=sm_90",
       kSource + "/tests/programs/layouts.cu"});
  EXPECT_TRUE(has(cuguard({"doctor", "layouts.o"}).out, "no PTX for sm_90"));
  EXPECT_TRUE(has(cuguard({"doctor", "stripped"}).out, "static and stripped"));
  EXPECT_TRUE(has(cuguard({"doctor", kActor + "_linked"}).out, "shared: every call"));
  EXPECT_TRUE(has(cuguard({"doctor", kActor + "_asan"}).out, "built with it"));
  EXPECT_TRUE(has(cuguard({"doctor", "absent"}).err, "cannot find the program absent"));
}

TEST_F(Launcher, DoctorSaysWhatToSetForAnExtensionOfPyTorch) {
  run({CUGUARD_NVCC, "-shared", "-Xcompiler=-fPIC", "-gencode=arch=compute_86,code=sm_86",
       kSource + "/tests/programs/layouts.cu", "-Xlinker=--no-as-needed",
       "-L" + kBuild + "/tests/site-packages/torch_known", "-lc10", "-o", "extension.so"});
  EXPECT_TRUE(has(cuguard({"doctor", "extension.so"}).out, "TORCH_CUDA_ARCH_LIST=8.6+PTX"));
  EXPECT_TRUE(
      has(run({"env", "TORCH_CUDA_ARCH_LIST=8.0;9.0", kLauncher, "doctor"}).out, "put +PTX"));
  EXPECT_FALSE(has(run({"env", "TORCH_CUDA_ARCH_LIST=9.0+PTX", kLauncher, "doctor"}).out, "+PTX"));
}

TEST_F(Launcher, HasHelpAndAVersion) {
  EXPECT_TRUE(cuguard({"--version"}).out.starts_with("cuguard 0."));
  EXPECT_TRUE(has(cuguard({"--help"}).out, "--fail-allocation N|each"));
  EXPECT_TRUE(has(cuguard({"watch", "--help"}).out, "--interval MS"));
}

}  // namespace
}  // namespace cuguard::test
