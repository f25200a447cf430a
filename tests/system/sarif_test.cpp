// What code-review tools are given.

#include "harness.hpp"

namespace cuguard::test {
namespace {

using Sarif = System;

TEST_F(Sarif, HasPathsRelativeToTheRepository) {
  act({"free-twice"}, {"--sarif", "out.sarif", "--source-root", kSource});
  const std::string sarif = read("out.sarif");
  const std::string place = "/runs/0/results/0/locations/0/physicalLocation";
  EXPECT_EQ(json_at(sarif, "/version"), "2.1.0");
  EXPECT_EQ(json_at(sarif, "/runs/0/results/0/ruleId"), "double-free");
  EXPECT_EQ(json_at(sarif, place + "/artifactLocation/uri"), kActorSource);
  EXPECT_EQ(json_at(sarif, place + "/region/startLine"),
            std::to_string(marked_line(kActorSource, "double-free")));
}

TEST_F(Sarif, StaysSmallWithManyErrors) {
  cuguard({"--simulate", "--sarif", "out.sarif", kActor, "leak-sites", "2000"});
  const std::string sarif = read("out.sarif");
  EXPECT_LT(sarif.size(), 5'000'000U);
  const std::string frame = json_at(sarif, "/runs/0/results/1999/properties/frames/stack/0");
  EXPECT_TRUE(has(json_at(sarif, "/runs/0/threadFlowLocations/" + frame), "actor.cu"));
}

}  // namespace
}  // namespace cuguard::test
