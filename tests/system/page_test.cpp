// The HTML report, in a browser.

#include "harness.hpp"

namespace cuguard::test {
namespace {

using Page = System;

TEST_F(Page, WorksInABrowser) {
  if (!fs::exists(kSource + "/node_modules/playwright-core")) {
    GTEST_SKIP() << "needs what scripts/setup --tests installs";
  }
  const std::string hostile = "</script><img onerror=alert(1) src=x>";
  fs::create_directory(folder / "<");
  fs::copy_file(kActor, folder / ("<" + hostile.substr(1)));
  check({"./" + hostile, "leak", "1048576", "name", hostile, "free-twice", "pool", "64",
         "leak-sites", "60", "grow", "100"},
        {"--html", "page.html"});
  const Result result = run(
      {"node", kSource + "/tests/page/check_page.js", (folder / "page.html").string(), hostile});
  EXPECT_EQ(result.status, 0) << result.out << result.err;
}

}  // namespace
}  // namespace cuguard::test
