#include <gtest/gtest.h>

#include "model/stream_checks.hpp"
#include "report/json.hpp"
#include "report/recorded_run.hpp"
#include "report/renderers.hpp"

namespace cuguard::report {
namespace {

class RaceFinding : public testing::Test, public RecordedRun {
 protected:
  // A convolution on the default stream, and an upload in that function.
  Report report_with(const char* uploader) {
    cuguard::Finding found(Kind::stream_race);
    found.with(Fact::call, "cudnnConvolutionForward")
        .with(Fact::stream_setter, "cudnnSetStream")
        .with(Fact::action, static_cast<std::uint64_t>(Action::reads))
        .with(Fact::raced_call, "cudaMemcpyAsync")
        .with(Fact::raced_action, static_cast<std::uint64_t>(Action::writes))
        .with(Fact::raced_stream, static_cast<std::uint64_t>(StreamKind::non_blocking))
        .with(Fact::address, 0x1000)
        .with(Fact::size, 8)
        .with(Role::here, convolve)
        .with(Role::raced, stack_in(uploader))
        .with(Role::raced_stream, stack_in("start"));
    memory.writer.add_finding(found);
    return built();
  }

  StackId convolve = stack_in("convolve");
};

TEST_F(RaceFinding, HasBothSidesAndTheFix) {
  const Json finding = Json::parse(render_json(report_with("upload")))["findings"][0];
  EXPECT_EQ(finding["message"],
            "cudnnConvolutionForward on the default stream reads 8 B of device memory at 0x1000, "
            "which cudaMemcpyAsync on stream A may still be writing");
  EXPECT_TRUE(finding["fix"].get<std::string>().starts_with(
      "cudnnConvolutionForward was not given a stream: pass stream A to cudnnSetStream first; "
      "or "));
  EXPECT_EQ(finding["raced_with"][0]["function"], "upload");
  EXPECT_EQ(finding["raced_stream_made_at"][0]["function"], "start");
  EXPECT_FALSE(finding.contains("stream_made_at"));
}

TEST_F(RaceFinding, IsOneForEachPairOfCalls) {
  report_with("upload");
  EXPECT_EQ(report_with("upload").findings.size(), 1U);
  EXPECT_EQ(report_with("prefetch").findings.size(), 2U);
}

TEST_F(RaceFinding, IsSuppressedByEitherOperation) {
  const Report report = report_with("upload");
  EXPECT_TRUE(suppresses("stream-race:convolve", report.findings.at(0)));
  EXPECT_TRUE(suppresses("stream-race:upload", report.findings.at(0)));
  EXPECT_FALSE(suppresses("stream-race:start", report.findings.at(0)));
}

}  // namespace
}  // namespace cuguard::report
