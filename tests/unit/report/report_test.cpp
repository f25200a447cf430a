#include <gtest/gtest.h>

#include "elf/modules.hpp"
#include "report/phrases.hpp"
#include "report/recorded_run.hpp"
#include "report/text_report.hpp"
#include "symbolize/binary.hpp"
#include "text/error.hpp"
#include "text/strings.hpp"

namespace cuguard::report {
namespace {

const Frame kLoad{
    "Model::load", "/src/model.cu", 12, "/bin/app", 0, "if (a == B) cudaMalloc(&w, n);"};
const Frame kMain{"main", "/src/main.cu", 3, "/bin/app", 0, "model.load();"};
const Stack kStack{{&kLoad, &kMain}, {&kLoad, &kMain}};

Finding leak_at(const Stack& stack) {
  Finding finding;
  finding.stack = &stack;
  finding.api = "cudaMalloc";
  return finding;
}

TEST(Suppressions, MatchAFunctionAFileOrAModule) {
  for (const char* text : {"leak:load", "leak:^Model::*$", "leak:main.cu", "leak:/bin/app", "*:*",
                           "leak:stack:Model::load <- main"}) {
    EXPECT_TRUE(suppresses(text, leak_at(kStack))) << text;
  }
  for (const char* text : {"double-free:load", "leak:^load", "leak:Model$", "leak:stack:main",
                           "leak:stack:Model::load@000000"}) {
    EXPECT_FALSE(suppresses(text, leak_at(kStack))) << text;
  }
}

TEST(Suppressions, ReadTheSameHoweverTheyWereSaved) {
  using namespace std::string_view_literals;
  for (const std::string_view text :
       {"\xef\xbb\xbf# note\r\n\r\n  LEAK : load \r\n"sv, "#\r\tLeak:load\t# why"sv,
        "leak:\xc2\xa0load"sv, "\xff\xfel\0e\0a\0k\0:\0l\0o\0a\0d\0"sv}) {
    EXPECT_EQ(parse_suppressions(text, "f").at(0).text, "leak:load");
  }
}

TEST(Suppressions, RefuseABadLineByItsNumber) {
  for (const char* text : {"\r\nleak", "\nleak:", "#\nlek:x", "\nleak:stack:@1"}) {
    try {
      parse_suppressions(text, "f");
      ADD_FAILURE() << text;
    } catch (const Error& error) {
      EXPECT_TRUE(std::string_view(error.what()).starts_with("f:2: ")) << error.what();
    }
  }
}

TEST(Suppressions, ThatAreGeneratedSurviveAnyName) {
  const Frame odd{"f<a #b, c*>\n@x <- y", "/a\nb", 1, "m", 0, "x"};
  const Stack stack{{&odd}, {&odd}};
  Report report;
  report.findings = {leak_at(stack)};
  const auto lines = parse_suppressions(generate_suppressions(report, Severity::error), "f");
  report.findings.push_back(leak_at(kStack));
  Suppressor(lines).apply(report);
  ASSERT_EQ(report.findings.size(), 1U);
  EXPECT_EQ(report.findings[0].stack, &kStack);
}

TEST(Suppressions, OfADebugBuildMatchWhatAnOptimizerLeaves) {
  const Frame lambda{"main::{lambda(int)#1}::operator()", "a.cu", 1, "app", 0, "model.load(n);"};
  const Frame inlined{"operator()", "a.cu", 1, "app", 0, "model.load(n);"};
  const Frame other_line{"operator()", "a.cu", 2, "app", 0, "model.load(2 * n);"};
  const Stack debug{{}, {&kLoad, &lambda, &kMain}};
  Report report;
  report.findings = {leak_at(debug)};
  const Suppressor known(parse_suppressions(generate_suppressions(report, Severity::error), "f"));
  const auto is_known = [&](const Frames& frames) {
    return known.match(leak_at({{}, frames})).has_value();
  };
  EXPECT_TRUE(is_known({&kLoad, &inlined, &kMain}));
  EXPECT_TRUE(is_known({&kLoad, &kMain}));
  EXPECT_TRUE(is_known({&inlined, &kMain}));
  EXPECT_TRUE(is_known({&kLoad, &inlined}));
  EXPECT_FALSE(is_known({&kLoad, &other_line, &kMain}));
  EXPECT_FALSE(is_known({&kLoad, &inlined, &other_line}));
  EXPECT_FALSE(is_known({}));
}

TEST(Suppressions, OfApiErrorsAlsoMatchGpuFaults) {
  Finding fault = leak_at(kStack);
  fault.kind = Kind::gpu_fault;
  EXPECT_EQ(Suppressor(parse_suppressions("leak:load\napi-error:load", "f")).match(fault), 1U);
  fault.kind = Kind::api_error;
  EXPECT_FALSE(suppresses("gpu-fault:load", fault));
}

TEST(Owners, AreDecidedByTheFrameThatCalledCuda) {
  const Frame torch{"", "", 0, "/site-packages/torch/lib/libc10_cuda.so", 1, ""};
  const Frame wrapper{"", "", 0, "/site-packages/cupy_backends/cuda/api/runtime.so", 1, ""};
  const Frame pool{"", "", 0, "/site-packages/cupy/cuda/memory.so", 1, ""};
  const auto keeps = [](const Frames& frames) { return caller_in(frames).keeps_until_exit; };
  EXPECT_TRUE(keeps({&torch, &kMain}));
  EXPECT_FALSE(keeps({&kLoad, &torch}));
  EXPECT_TRUE(keeps({&wrapper, &pool}));
  EXPECT_FALSE(keeps({&wrapper, &kMain, &pool}));
  EXPECT_EQ(owner_of({}, {}, kNoStack).name, "unknown");
}

TEST(Owners, NumbaFreesLateOnPurpose) {
  const Frame binding{"", "", 0, "/site-packages/cuda/bindings/driver.so", 1, ""};
  const Frame numba{"memalloc", "/site-packages/numba/cuda/cudadrv/driver.py", 9, "python", 0, ""};
  const Frame ctypes{"", "", 0, "/lib/python3.12/lib-dynload/_ctypes.cpython-312.so", 1, ""};
  EXPECT_EQ(caller_in({&binding, &numba, &kMain}).name, "Numba");
  EXPECT_EQ(caller_in({&ctypes, &numba, &kMain}).name, "Numba");
  EXPECT_FALSE(caller_in({&binding, &kMain, &numba}).keeps_until_exit);
}

TEST(Owners, AFrameworkHasTensorsOfItsOwn) {
  const Frame workspace{"at::cuda::getNewWorkspace()", "", 0, "/libtorch_cuda.so", 1, ""};
  const Frame first{"f", "a.py", 1, "python", 0, ""}, second{"f", "a.py", 2, "python", 0, ""};
  StackStore store;
  const Stack& inside = *store.intern({&workspace, &first});
  const Stack& extension = *store.intern({&kLoad, &first});
  EXPECT_TRUE(is_frameworks_own(inside));
  EXPECT_FALSE(is_frameworks_own(extension));
  EXPECT_TRUE(is_frameworks_temporary(inside, extension));
  EXPECT_FALSE(is_frameworks_temporary(extension, inside));
  EXPECT_FALSE(is_frameworks_temporary(inside, *store.intern({&second})));
}

TEST(TextReport, KeepsNamesFromActingAsAnythingElse) {
  Report report;
  report.findings = {leak_at(kStack)};
  report.findings[0].message = "a\x1b[2J\n========= Invalid";
  EXPECT_TRUE(contains(render_text(report, {}), "a\\x1b[2J\\x0a"));
  const std::string log = render_for_ctest(report, {}, Severity::error);
  EXPECT_FALSE(contains(log, "== B") || contains(log, "== Invalid"));
  EXPECT_TRUE(contains(log, "========= Leaked 0 bytes at"));
}

TEST(Phrases, RanksComeInRuns) { EXPECT_EQ(describe_ranks({0, 1, 2, 5, 7, 8}), "0-2, 5, 7-8"); }

TEST(Builder, MergesManyLedgersAndOpensTheirBinaryOnce) {
  const elf::Module& self = *elf::module_at(reinterpret_cast<std::uintptr_t>(&leak_at));
  test::FakeMemory memory;
  const NativeFrame frame{
      reinterpret_cast<std::uintptr_t>(&leak_at) + 1 - self.bias,
      memory.writer.add_module(self.path, symbolize::Binary::identity_of(self.path))};
  memory.add(test::kDevice, 8, resources::device_memory,
             memory.writer.add_stack({&frame, 1}, {}, 1));
  memory.writer.end(ledger::Ending::exited);
  ledger::Ledger ledger = memory.read();

  StackStore store;
  Builder builder(store, {});
  for (ledger.header.rank = 0; ledger.header.rank < 256; ++ledger.header.rank) builder.add(ledger);
  const Report report = std::move(builder).finish();
  ASSERT_EQ(report.findings.size(), 1U);
  EXPECT_EQ(report.findings[0].bytes, 2048U);
  EXPECT_EQ(report.findings[0].ranks.size(), 256U);
  EXPECT_TRUE(contains(report.findings[0].stack->all.back()->function, "leak_at"));
  EXPECT_EQ(store.symbolizer().binaries_opened(), 1U);
}

}  // namespace
}  // namespace cuguard::report
