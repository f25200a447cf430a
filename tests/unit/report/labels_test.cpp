#include "report/labels.hpp"

#include <gtest/gtest.h>

#include <deque>

namespace cuguard::report {
namespace {

// Each letter of a way is a frame, innermost first.
std::vector<std::string> labels_for(const std::vector<std::string>& ways) {
  std::deque<Frame> frames;
  std::deque<Stack> stacks;
  std::vector<Unlabelled> sites;
  for (const std::string& way : ways) {
    sites.push_back({&stacks.emplace_back()});
    for (const char letter : way) {
      stacks.back().shown.push_back(&frames.emplace_back(Frame{{letter}, "f.cu", 1, "app", 0, ""}));
    }
  }
  std::vector<std::string> labels;
  for (const Frames& label : label_sites(sites)) {
    std::string& letters = labels.emplace_back();
    for (const Frame* frame : label) letters += frame != nullptr ? frame->function : "?";
  }
  return labels;
}

TEST(Labels, HaveOnlyTheFramesAtWhichSitesPart) {
  using Labels = std::vector<std::string>;
  EXPECT_EQ(labels_for({"awm", "bwm"}), (Labels{"a", "b"}));
  EXPECT_EQ(labels_for({"wvam", "wvbxm", "wvbym"}), (Labels{"wa", "wbx", "wby"}));
  EXPECT_EQ(labels_for({"wa", "wam", "wa", ""}), (Labels{"w", "wm", "w", "?"}));
}

}  // namespace
}  // namespace cuguard::report
