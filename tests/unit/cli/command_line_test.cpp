#include <gtest/gtest.h>

#include "cli/command_line.hpp"
#include "text/error.hpp"

namespace cuguard::cli {
namespace {

TEST(CommandLines, LeaveTheProgramItsOwnWords) {
  const Words program{"./app", "--json", "[a,b]", "", "--", "-h", "++"};
  for (Words words : {Words{"--passive"}, Words{"--passive", "--"}}) {
    words.insert(words.end(), program.begin(), program.end());
    const CommandLine line = parse_command_line(words, {});
    EXPECT_EQ(line.operands, program);
    EXPECT_TRUE(line.options.passive);
    EXPECT_FALSE(line.wants_help);
  }
  EXPECT_EQ(parse_command_line({"--", "-app"}, {}).operands, Words{"-app"});
}

TEST(CommandLines, TakeTheUnitOfASizeAsAWordOfItsOwn) {
  const Words program{"app", "--max-peak", "3", "G"};
  for (Words words : {Words{"--max-peak", "1.5", "KiB"}, Words{"--max-peak=1.5", "k"},
                      Words{"--max-peak", "1536"}}) {
    words.insert(words.end(), program.begin(), program.end());
    const CommandLine line = parse_command_line(words, {});
    EXPECT_EQ(line.options.max_peak, 1536U);
    EXPECT_EQ(line.operands, program);
  }
  EXPECT_EQ(parse_command_line(program, {}).operands, program);
}

TEST(CommandLines, MixOptionsAndOperandsInOtherCommands) {
  const CommandLine line = parse_command_line({"report", "a", "--json", "-", "b", "--", "--c"}, {});
  EXPECT_EQ(line.operands, (Words{"a", "b", "--c"}));
  EXPECT_EQ(line.options.json, "-");
}

TEST(CommandLines, TakeOptionsInAnySpelling) {
  const CommandLine line =
      parse_command_line({"-html", "[a,b]", "--Log_File=-x", "--simulate", "--simulate=0",
                          "-suppressions", "a", "--suppressions=--b", "-h", "app"},
                         {});
  EXPECT_EQ(line.options.html, "[a,b]");
  EXPECT_EQ(line.options.log_file, "-x");
  EXPECT_FALSE(line.options.simulate);
  EXPECT_EQ(line.options.suppressions, (Words{"a", "--b"}));
  EXPECT_TRUE(line.wants_help);
  EXPECT_EQ(line.operands, Words{"app"});
}

TEST(CommandLines, NeverTakeAnotherWordForAMissingValue) {
  for (const Words& words :
       {Words{"--json"}, Words{"--json=", "app", "x"}, Words{"--json", "--", "app"},
        Words{"--json", "--passive", "app"}, Words{"--json", "", "app"}}) {
    try {
      parse_command_line(words, {});
      ADD_FAILURE() << words.back();
    } catch (const Error& error) {
      EXPECT_STREQ(error.what(), "--json needs a value: --json FILE");
    }
  }
}

}  // namespace
}  // namespace cuguard::cli
