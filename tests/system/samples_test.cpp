// Each sample gives exactly its finding, at its BUG comment, and its fixed form gives none.

#include "harness.hpp"
#include "os/files.hpp"
#include "text/strings.hpp"

namespace cuguard::test {
namespace {

struct Sample {
  std::string name;  // Or the name of one of the pipeline's bugs.
  std::string kind;
  bool needs_kernels = false;  // To show its bug.
  Words options = {};

  [[nodiscard]] bool is_pipeline() const { return contains(name, "-"); }
  [[nodiscard]] std::string source() const {
    return is_pipeline() ? "pipeline/pipeline.hpp" : name + ".cu";
  }

  [[nodiscard]] Words command() const {
    return is_pipeline() ? Words{kBuild + "/samples/cudnn_pipeline", "--bug", name}
                         : Words{kBuild + "/samples/" + name};
  }
};

void PrintTo(const Sample& sample, std::ostream* out) { *out << sample.kind; }

const std::vector<Sample> kSamples{
    {"forgotten_size", "leak"},
    {"leak_in_loop", "leak"},
    {"early_return", "leak"},
    {"stream_per_request", "leak"},
    {"double_free", "double-free"},
    {"pinned_to_free", "mismatched-free"},
    {"device_to_free_host", "mismatched-free"},
    {"unmapped_while_registered", "mismatched-free"},
    {"advanced_pointer", "invalid-free"},
    {"dangling_pointer", "use-after-free"},
    {"stale_graph", "use-after-free"},
    {"pool_allocator", "use-after-free"},
    {"host_pointer", "host-pointer"},
    {"device_pointer_on_host", "device-pointer-on-host"},
    {"missing_ampersand", "null-argument"},
    {"reversed_copy", "copy-direction"},
    {"overlapping_copy", "copy-overlap"},
    {"kernel_overrun", "buffer-overrun", true},
    {"stray_read", "out-of-bounds", true},
    {"shared_array", "buffer-overrun", true},
    {"unset_counter", "uninitialized-read", true, {"--uninitialized"}},
    {"ignored_fault", "gpu-fault", true},
    {"missing_wait", "stream-race"},
    {"forgotten_stream", "stream-race"},
    {"early_free", "stream-race"},
    {"shared_cudnn_handle", "handle-race"},
    {"fork_after_cuda", "fork-use"},
    {"global_buffer", "late-free"},
    {"out_of_memory", "out-of-memory"},
    {"ignored_error", "api-error"},
    {"leak-descriptors", "leak"},
    {"leak-workspace", "leak"},
    {"small-output", "out-of-bounds"},
    {"unset-output", "unset-descriptor"},
    {"host-output", "host-pointer"},
    {"double-destroy", "double-free"},
};

std::vector<Finding> without_caches(Report report) {
  std::erase_if(report.findings, [](const Finding& finding) {
    return finding.kind == "cached" || finding.kind == "still-live";
  });
  return report.findings;
}

// A comment on lines of its own is about the call that follows within a few.
bool is_at_bug_comment(const Finding& finding, const Sample& sample) {
  const std::string text = read_required_file(kSource + "/samples/" + sample.source());
  const auto above =
      split(std::string_view(text).substr(
                0, text.find(sample.is_pipeline() ? "// BUG " + sample.name : "// BUG:")),
            "\n");
  const int reach = trim(above.back()).empty() ? 4 : 0;
  for (int line = static_cast<int>(above.size()); line <= static_cast<int>(above.size()) + reach;
       ++line) {
    if (finding.passes(sample.source(), line)) return true;
  }
  return false;
}

class Samples : public System, public testing::WithParamInterface<std::tuple<Sample, Device>> {};

TEST_P(Samples, ShowTheirBug) {
  const auto& [sample, device] = GetParam();
  SKIP_WITHOUT(device);
  if (sample.needs_kernels && device == Device::simulated) GTEST_SKIP() << "its kernel has to run";
  const Report report = check(sample.command(), sample.options, device);
  const std::vector<Finding> findings = without_caches(report);
  ASSERT_EQ(findings.size(), 1U) << report.err;
  EXPECT_EQ(findings[0].kind, sample.kind);
  EXPECT_TRUE(is_at_bug_comment(findings[0], sample)) << report.err;
  EXPECT_FALSE(findings[0].fix.empty());
  EXPECT_EQ(report.status != 0, findings[0].severity == "error");
}

TEST_P(Samples, AreCleanWhenFixed) {
  const auto& [sample, device] = GetParam();
  SKIP_WITHOUT(device);
  const Report report = check(sample.command() + Words{"--fixed"}, sample.options, device);
  EXPECT_TRUE(without_caches(report).empty()) << report.err;
  EXPECT_EQ(report.status, 0);
  EXPECT_EQ(contains(report.out, "match the CPU reference"),
            sample.is_pipeline() && device == Device::gpu);
}

std::string name_of_sample(const testing::TestParamInfo<Samples::ParamType>& info) {
  return replace_all(std::get<Sample>(info.param).name, "-", "_");
}

INSTANTIATE_TEST_SUITE_P(Simulated, Samples,
                         testing::Combine(testing::ValuesIn(kSamples),
                                          testing::Values(Device::simulated)),
                         name_of_sample);
INSTANTIATE_TEST_SUITE_P(Emulated, Samples,
                         testing::Combine(testing::ValuesIn(kSamples),
                                          testing::Values(Device::emulated)),
                         name_of_sample);
INSTANTIATE_TEST_SUITE_P(Gpu, Samples,
                         testing::Combine(testing::ValuesIn(kSamples),
                                          testing::Values(Device::gpu)),
                         name_of_sample);

using ForcedFailures = System;

TEST_F(ForcedFailures, EachFindsALeakOnAPathThatNeverRunsByItself) {
  const Words program{kBuild + "/samples/early_return", "--small"};
  EXPECT_EQ(check(program).status, 0);
  const Report report = check(program, {"--fail-allocation", "each", "--save", "run"});
  ASSERT_EQ(report.kinds(), Words{"leak"}) << report.err;
  EXPECT_EQ(report.findings[0].stacks.at("failed_at")[0].line,
            report.findings[0].stacks.at("stack")[0].line + 1);
  EXPECT_TRUE(has(report.err, "2 allocation sites made to fail"));
  EXPECT_EQ(report.status, 23);
  EXPECT_EQ(report_on("run").kinds(), Words{"leak"});
  EXPECT_EQ(check(program + Words{"--fixed"}, {"--fail-allocation", "each"}).status, 0);
}

TEST_F(ForcedFailures, EachBlamesNoFailureForWhatHappensAnyway) {
  const Report report = act({"leak", "8", "free-twice"}, {"--fail-allocation=each"});
  ASSERT_EQ(report.kinds(), (Words{"double-free", "leak"}));
  EXPECT_EQ(report.findings[1].count, 1U);
  EXPECT_FALSE(report.findings[1].stacks.contains("failed_at"));
}

TEST_F(ForcedFailures, OnlyTheNthFails) {
  const Words program{kBuild + "/samples/early_return", "--small"};
  EXPECT_EQ(check(program, {"--fail-allocation", "1"}).kinds(), Words{});
  EXPECT_EQ(check(program, {"--fail-allocation", "2"}).kinds(), Words{"leak"});
  EXPECT_TRUE(
      has(check(program, {"--fail-allocation", "3"}).err, "no allocation was made to fail"));
}

}  // namespace
}  // namespace cuguard::test
