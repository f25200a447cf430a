#include <gtest/gtest.h>

#include "device_code/ptx/unit.hpp"
#include "text/error.hpp"
#include "text/strings.hpp"

namespace cuguard::ptx {
namespace {

const std::string kUnitHead = ".version 8.0\n.target sm_80, debug\n.address_size 64\n";

// One kernel with this body.
struct Parsed {
  explicit Parsed(const std::string& body)
      : unit(kUnitHead + ".entry k() {" + body + "}"),
        function(unit.parse(unit.functions().at("k"))) {}

  Unit unit;
  Function function;
};

std::string error_in(const std::string& body) {
  try {
    const Parsed parsed(body);
  } catch (const Error& error) {
    return error.what();
  }
  return "";
}

TEST(Ptx, ListsAUnitWithoutReadingItsFunctions) {
  const Unit unit(kUnitHead + R"(
      .extern .shared .align 16 .b8 rows[][8];
      .visible .const .v2 .f32 pairs[3] = {1.0, 2.0};
      .weak .func (.param .b32 r) f(); .weak .func (.param .b32 r) f() { /* } */ no ptx "}" // }
      }
      .file 2 "a b.cu", 1, 2
      .section .debug_str { $name: .b8 104,105
      .b8 0 })");
  EXPECT_EQ(unit.target(), "sm_80");
  EXPECT_EQ(unit.variables().at("rows").size, 0U);
  EXPECT_EQ(unit.variables().at("pairs").size, 24U);
  EXPECT_TRUE(unit.functions().at("f").is_defined);
  EXPECT_THROW(std::ignore = unit.parse(unit.functions().at("f")), Error);
  EXPECT_EQ(unit.file(2), "a b.cu");
  EXPECT_EQ(unit.debug_string("$name"), "hi");
}

TEST(Ptx, GivesEachScopeItsOwnRegistersAndLabels) {
  const Parsed parsed(R"(.reg .pred %p<2>;
      { .reg.pred %p1; @!%p1 bra L; L: }
      { L: @%p1 bra L; })");
  const auto& body = parsed.function.body;
  ASSERT_EQ(body.size(), 4U);
  EXPECT_NE(body[0].guard->index, body[3].guard->index);
  EXPECT_EQ(body[0].guard->sign, '!');
  EXPECT_EQ(body[0].operands[0].index, body[1].index);
  EXPECT_EQ(body[3].operands[0].index, body[2].index);
}

TEST(Ptx, WorksOutTheConstantsOfHandWrittenCode) {
  const Parsed parsed(
      ".reg .b64 a; ld.shared::cta.b64 a, [a + 2 * (1 << 3) + -0x4]; mov.b64 a, 010U; mov.f64 a, "
      "-1.5e-3;");
  const auto& body = parsed.function.body;
  EXPECT_EQ(body[0].space(), Space::shared);
  EXPECT_EQ(body[0].operands[1].number, 12);
  EXPECT_EQ(body[1].operands[1].number, 8);
  EXPECT_EQ(body[2].operands[1].text, "-1.5e-3");
}

TEST(Ptx, FollowsInlinedLinesToTheirCallers) {
  const Parsed parsed(
      ".loc 1 10 2 .loc 2 20 3, function_name $f, inlined_at 1 10 2 .loc 1 0 0 ret;");
  const auto& locations = parsed.function.locations;
  const Location& inner = locations.at(parsed.function.body[0].location);
  EXPECT_EQ(inner.line, 20U);
  EXPECT_EQ(inner.inlined_name, "$f");
  EXPECT_EQ(locations.at(inner.inlined_at).line, 10U);
}

TEST(Ptx, SaysWhereItIsBroken) {
  EXPECT_EQ(error_in("\nmov.b32 a b;"), "line 5 has 'b' where it needs ;");
  EXPECT_TRUE(contains(error_in("mov.b32 a, 1 / 0;"), "no division by zero"));
  EXPECT_THROW(Unit("not PTX"), Error);
}

TEST(Ptx, RefusesNestingPastItsLimit) {
  const auto nested = [](std::size_t depth, char open, const std::string& inside, char close) {
    return std::string(depth, open) + inside + std::string(depth, close);
  };
  EXPECT_EQ(error_in(nested(60, '{', "ret;", '}')), "");
  EXPECT_TRUE(contains(error_in(nested(100'000, '{', "ret;", '}')), "less nesting"));
  EXPECT_TRUE(
      contains(error_in("mov.b32 a, " + nested(100'000, '(', "1", ')') + ";"), "less nesting"));
  EXPECT_TRUE(
      contains(error_in("mov.b32 a, " + nested(100'000, '[', "1", ']') + ";"), "less nesting"));
}

}  // namespace
}  // namespace cuguard::ptx
