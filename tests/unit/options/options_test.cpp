#include <gtest/gtest.h>

#include "options/options.hpp"
#include "text/error.hpp"

namespace cuguard {
namespace {

TEST(Options, TakeQuotesBareSwitchesAndUnderscores) {
  const Options options = parse_options(" json='a b.json'\tpassive Error_Exitcode=7 ");
  EXPECT_EQ(options.json, "a b.json");
  EXPECT_TRUE(options.passive);
  EXPECT_EQ(options.error_exitcode, 7U);
}

TEST(Options, RefuseWhatMakesNoSense) {
  for (const char* text :
       {"json", "json=", "json='a", "passive=2", "error-exitcode=-1", "interval=20",
        "fail-allocation=0", "streams=all", "track-stream-ordered-races=on"}) {
    EXPECT_THROW(parse_options(text), Error) << text;
  }
}

TEST(Options, ReachTheProcessWhateverIsInAPath) {
  Options options;
  options.run = "/a b/\"c\" \\d'e passive=1";
  options.suppressions = {"x y"};
  options.streams = parse_options("streams=Strict track-stream-ordered-races=no").streams;
  const Options read = parse_options(process_options_text(options));
  EXPECT_EQ(read.run, options.run);
  EXPECT_EQ(read.suppressions, options.suppressions);
  EXPECT_FALSE(read.passive);
  EXPECT_EQ(read.streams, StreamChecks::strict);
}

}  // namespace
}  // namespace cuguard
