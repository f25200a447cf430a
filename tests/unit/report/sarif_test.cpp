#include <gtest/gtest.h>

#include "report/json.hpp"
#include "report/renderers.hpp"

namespace cuguard::report {
namespace {

class SarifLog : public testing::Test {
 protected:
  Finding& add_finding(const Stack& stack) {
    Finding& finding = report.findings.emplace_back();
    finding.stack = &stack;
    return finding;
  }

  [[nodiscard]] Json run() const { return Json::parse(render_sarif(report, "/src"))["runs"][0]; }

  static std::string uri_of(const Json& location) {
    return location.at("physicalLocation").at("artifactLocation").at("uri");
  }

  const Frame load{"load", "/src/model.cu", 12, "/bin/app", 0, ""};
  const Frame start{"main", "/src/main.cu", 3, "/bin/app", 0, ""};
  const Stack in_load{{}, {&load, &start}};
  const Stack in_main{{}, {&start}};
  Report report;
};

TEST_F(SarifLog, EscapesBracesAndBrackets) {
  add_finding(in_load).message = "f::{lambda()#1} reads a[{0}]";
  EXPECT_EQ(run()["results"][0]["message"]["text"], R"(f::{{lambda()#1}} reads a\[{{0}}\].)");
}

TEST_F(SarifLog, HasEachFrameOnce) {
  add_finding(in_load).other_stacks[Role::freed] = &in_main;
  add_finding(in_main);
  const Json log = run();
  ASSERT_EQ(log["threadFlowLocations"].size(), 2U);
  EXPECT_EQ(uri_of(log["threadFlowLocations"][1]["location"]), "main.cu");
  EXPECT_EQ(dump(log["results"][0]["properties"]["frames"]), R"({"stack":[0,1],"freed_at":[1]})");
  EXPECT_EQ(dump(log["results"][1]["properties"]["frames"]), R"({"stack":[1]})");
}

TEST_F(SarifLog, SpellsOutTheStacksOfTheFirstResultsOnly) {
  for (int i = 0; i < 201; ++i) add_finding(in_load);
  const Json results = run()["results"];
  EXPECT_EQ(uri_of(results[199]["stacks"][0]["frames"][1]["location"]), "main.cu");
  EXPECT_FALSE(results[200].contains("stacks"));
  EXPECT_EQ(uri_of(results[200]["locations"][0]), "model.cu");
  EXPECT_EQ(results[200]["properties"], results[199]["properties"]);
}

TEST_F(SarifLog, HasNoTwoAlikeWhereTheSchemaForbidsIt) {
  const Frame first{"f", "", 0, "/bin/app", 16, ""};
  const Frame second{"f", "", 0, "/bin/app", 32, ""};
  const Stack without_lines{{}, {&first, &second}};
  Finding& race = add_finding(without_lines);
  race.kind = Kind::stream_race;
  race.other_stacks = {{Role::launched, &in_main}, {Role::raced_launched, &in_main}};
  const Json log = run();
  const Json& result = log["results"][0];
  EXPECT_EQ(log["threadFlowLocations"].size(), 2U);
  EXPECT_EQ(result["stacks"].size(), 2U);
  EXPECT_NE(result["relatedLocations"].at(0), result["relatedLocations"].at(1));
}

TEST_F(SarifLog, PlacesEveryResultInAnArtifact) {
  const Frame stripped{"", "", 0, "/lib/libx.so", 16, ""};
  const Frame in_kernel{"scale", "", 0, symbolize::kKernelModule, 0, ""};
  const Stack in_library{{}, {&stripped}};
  const Stack kernel{{}, {&in_kernel}};
  report.processes.emplace_back().command = "/src/build/app --fast";
  add_finding(in_library);
  add_finding(in_load).other_stacks[Role::kernel] = &kernel;
  add_finding(kNoStack).holders = {{"app", &in_main, 1, 8}};
  add_finding(kNoStack);
  const Json log = run();
  std::vector<std::string> uris;
  for (const Json& result : log["results"]) uris.push_back(uri_of(result.at("locations").at(0)));
  EXPECT_EQ(uris,
            (std::vector<std::string>{"file:///lib/libx.so", "model.cu", "main.cu", "build/app"}));
}

}  // namespace
}  // namespace cuguard::report
