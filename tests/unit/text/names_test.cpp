#include "text/names.hpp"

#include <gtest/gtest.h>

#include "text/printable.hpp"

namespace cuguard {
namespace {

TEST(Names, AreShortenedToWhatAReaderNeeds) {
  for (const auto& [name, expected] : std::vector<std::pair<std::string, std::string>>{
           {"Net::train(std::vector<int> const&) const::{lambda(float*)#2}::operator()",
            "Net::train::lambda"},
           {"main::{lambda(auto:1)#1}::operator()<int>(int) const::{lambda()#1}::operator()",
            "main::lambda::lambda"},
           {"main::$_0::operator()", "main::lambda"},
           {"scale<float, 4>", "scale<float, 4>"},
           {"Grid<std::pair<int, std::array<float, 3ul> > >::operator<<", "Grid<...>::operator<<"},
           {"Box<int>::operator-><char>", "Box<int>::operator-><char>"},
           {"label[abi:cxx11]", "label"},
           {"operators::load", "operators::load"},
           {"<module>", "<module>"},
           {"Model.<locals>.<lambda>", "Model.<locals>.<lambda>"},
           {"a_long_name_of_a_company::and_of_its_project::and_of_a_part::Layer<int>::forward",
            "...::and_of_its_project::and_of_a_part::Layer<...>::forward"}}) {
    EXPECT_EQ(short_name(name), expected);
  }
  EXPECT_EQ(bare_name("ops::Grid<a::b>::scale<c::d>"), "scale");
}

TEST(Printable, SpellsOutWhatCouldSteerATerminal) {
  EXPECT_EQ(printable("größe\t\x1b[2J\n"), "größe \\x1b[2J\\x0a");
  EXPECT_EQ(printable("\xc2\x9b \x9b \xe2\x80\xae \xe2\x81\xa6 \xe2"),
            "\\u009b \\x9b \\u202e \\u2066 \\xe2");
  EXPECT_EQ(printable_json("{\n\"\xe2\x80\xae\xc3\xa4\"}"), "{\n\"\\u202eä\"}");
}

}  // namespace
}  // namespace cuguard
