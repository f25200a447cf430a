#include <gtest/gtest.h>

#include "report/json.hpp"
#include "report/phrases.hpp"
#include "report/recorded_run.hpp"
#include "report/renderers.hpp"
#include "text/strings.hpp"

namespace cuguard::report {
namespace {

// A write before a block, in a header's function, whose block is freed afterwards.
class KernelFinding : public testing::Test, public RecordedRun {
 protected:
  Report report_with(const std::vector<KernelFrame>& frames) {
    ledger::Writer& writer = memory.writer;
    cuguard::Finding found(Kind::buffer_overrun);
    found.with(Use::kernel_access)
        .with(Fact::access, 1)
        .with(Fact::space, "global")
        .with(Fact::size, 4)
        .with(Fact::access_offset, -4)
        .with(Fact::thread, Triple{1, 2, 3}.pack())
        .with(Fact::thread_block, 0)
        .with(Role::here, stack_in("launch"))
        .with(Role::allocated, stack_in("make"))
        .with(Role::kernel, writer.add_kernel_stack(frames));
    const FindingId id = writer.add_finding(found);
    writer.add_sequel(id, Role::freed, stack_in("drop"));
    writer.count_call();
    return built();
  }
};

TEST_F(KernelFinding, StartsAtTheUsersFrame) {
  const Report report = report_with(
      {{"atomicAdd", "/opt/cuda/bin/../include/atomic.hpp", 9}, {"count", "/src/count.cu", 5}});
  const Json finding = Json::parse(render_json(report))["findings"][0];
  EXPECT_EQ(finding["kernel_stack"][0]["function"], "count");
  EXPECT_EQ(finding["access"],
            Json::parse(R"({"kind": "write", "space": "global", "size": 4, "address": null,
      "offset": -4, "thread": [1, 2, 3], "block": [0, 0, 0]})"));
  EXPECT_EQ(report.notices.size(), 0U);
}

TEST_F(KernelFinding, SaysOnceHowToGetLines) {
  report_with({{"count", "", 0}});
  const Report report = report_with({{"sum", "", 0}});
  EXPECT_EQ(report.findings.size(), 2U);
  ASSERT_EQ(report.notices.size(), 1U);
  EXPECT_TRUE(contains(report.notices[0], "-lineinfo"));
}

TEST_F(KernelFinding, IsSuppressedAsARedZonesFindingAtTheFreeWas) {
  const Report report = report_with({{"count", "count.cu", 5}});
  for (const char* text :
       {"buffer-overrun:stack:drop", "buffer-overrun:launch", "buffer-overrun:count.cu"}) {
    EXPECT_TRUE(suppresses(text, report.findings.at(0))) << text;
  }
  EXPECT_FALSE(suppresses("buffer-overrun:make", report.findings.at(0)));
}

TEST_F(KernelFinding, TheSummarySaysWhichKernelsWereNotChecked) {
  for (const char* kernel : {"a", "b", "c"}) memory.writer.note_kernel(kernel, Omission::none, "");
  memory.writer.note_kernel("b", Omission::gpu_busy, "");
  memory.writer.note_kernel("d", Omission::no_ptx, "");
  EXPECT_TRUE(contains(
      summarize(report_with({})),
      "2 of 4 kernels checked (unchecked: 1 with no PTX, 1 with a launch while the GPU never"));
}

}  // namespace
}  // namespace cuguard::report
