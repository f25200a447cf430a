#include <fmt/format.h>
#include <gtest/gtest.h>
#include <sys/mman.h>
#include <unistd.h>

#include "cli/outputs.hpp"
#include "os/files.hpp"
#include "report/json.hpp"
#include "report/recorded_run.hpp"

namespace cuguard::report {
namespace {

// Findings on their way to the user.
class Repeats : public testing::Test, public RecordedRun {
 protected:
  using Counts = std::vector<std::uint64_t>;
  using Lines = std::vector<std::uint32_t>;  // The innermost first.

  struct Access {
    std::string type;
    Lines launch;
    Lines allocation;
    std::uint32_t kernel_line = 5;
    std::uint64_t parameter = 1;
    const char* space = "global";
    Kind kind = Kind::buffer_overrun;
  };

  void TearDown() override {
    for (const int descriptor : descriptors_) close(descriptor);
  }

  std::string new_file() {
    return fmt::format("/proc/self/fd/{}", descriptors_.emplace_back(memfd_create("report", 0)));
  }

  // The outermost function is main, and the others are instances for `type`.
  StackId stack_at(const Lines& lines, const std::string& type) {
    const std::string function = "test_" + type;
    std::vector<PythonFrame> frames;
    for (const std::uint32_t line : lines) frames.push_back({function, "copy.cu", line});
    if (frames.empty()) return 0;
    frames.back().function = "main";
    return memory.writer.add_stack({}, frames, 0);
  }

  void add(const Access& access) {
    const std::vector<KernelFrame> inside{{"copy_" + access.type, "copy.cu", access.kernel_line}};
    memory.writer.add_finding(cuguard::Finding(access.kind)
                                  .with(Use::kernel_access)
                                  .with(Fact::space, access.space)
                                  .with(Fact::parameter, access.parameter)
                                  .with(Role::here, stack_at(access.launch, access.type))
                                  .with(Role::allocated, stack_at(access.allocation, access.type))
                                  .with(Role::kernel, memory.writer.add_kernel_stack(inside)));
  }

  // In a report, which a test's failures must agree with.
  Counts counts() {
    options.json = new_file();
    options.log_file = "/dev/null";
    const cli::Outputs outputs(options);
    outputs.deliver(built(), 1, STDERR_FILENO);
    Counts reported, failing;
    const Json json = Json::parse(read_required_file(options.json));
    for (const Json& finding : json["findings"]) reported.push_back(finding["count"]);
    for (const Finding& finding : outputs.failing(built().findings)) {
      failing.push_back(finding.count);
    }
    EXPECT_EQ(failing, reported);
    return reported;
  }

  Options options;

 private:
  std::vector<int> descriptors_;
};

TEST_F(Repeats, CallersOfTheFunctionThatAllocatesAndLaunchesShareAFinding) {
  add({"int", {20, 50}, {10, 50}});
  add({"int", {20, 51}, {10, 51}});
  add({"char", {20, 52}, {10, 52}});
  EXPECT_EQ(counts(), Counts{3});
}

TEST_F(Repeats, CallersThatBringTheirOwnBlockDoNot) {
  add({"int", {20, 51}, {10, 50}});
  add({"int", {20, 53}, {10, 52}});
  EXPECT_EQ(counts(), (Counts{1, 1}));
}

TEST_F(Repeats, NorDoThoseOfALaunchWithNoKnownBlock) {
  add({"int", {20, 50}, {}});
  add({"int", {20, 51}, {}});
  EXPECT_EQ(counts(), (Counts{1, 1}));
}

TEST_F(Repeats, SharedMemoryComesWithTheLaunch) {
  add({"int", {20, 50}, {}, 5, 0, "shared"});
  add({"char", {20, 51}, {}, 5, 0, "shared"});
  add({"int", {21, 50}, {}, 5, 0, "shared"});
  EXPECT_EQ(counts(), (Counts{2, 1}));
}

TEST_F(Repeats, AnotherLineParameterOrKindIsAnotherBug) {
  add({"int", {20, 50}, {10, 50}});
  add({"int", {21, 51}, {10, 51}});
  add({"int", {20, 52}, {10, 52}, 6});
  add({"int", {20, 53}, {10, 53}, 5, 2});
  add({"int", {20, 54}, {10, 54}, 5, 1, "global", Kind::out_of_bounds});
  EXPECT_EQ(counts(), Counts(5, 1));
}

TEST_F(Repeats, KernelsWithoutLinesAreKnownByName) {
  add({"int", {20, 50}, {10, 50}, 0});
  add({"int", {20, 51}, {10, 51}, 0});
  add({"char", {20, 52}, {10, 52}, 0});
  EXPECT_EQ(counts(), (Counts{2, 1}));
}

TEST_F(Repeats, ASuppressedCallerHidesNoOtherAndEachGetsItsSuppression) {
  add({"int", {20, 50}, {10, 50}});
  add({"char", {20, 51}, {10, 51}});
  add({"long", {20, 52}, {10, 52}});
  options.suppressions = {options.generate_suppressions = new_file()};
  write_file(options.generate_suppressions, "buffer-overrun:test_int\n");
  EXPECT_EQ(counts(), Counts{2});
  EXPECT_EQ(counts(), Counts{});
}

}  // namespace
}  // namespace cuguard::report
