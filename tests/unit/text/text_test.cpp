#include <gtest/gtest.h>

#include "text/quantities.hpp"
#include "text/signature.hpp"
#include "text/strings.hpp"

namespace cuguard {
namespace {

TEST(Text, BytesRoundWithoutReachingTheNextUnit) {
  EXPECT_EQ(format_bytes(1023), "1023 B");
  EXPECT_EQ(format_bytes(4096), "4.0 KiB");
  EXPECT_EQ(format_bytes((1 << 20) - 1), "1.0 MiB");
  EXPECT_EQ(format_bytes(UINT64_MAX), "16.0 EiB");
}

TEST(Text, GlobsMatchWholeTexts) {
  EXPECT_TRUE(matches_glob("a*b*c", "a-c-b-c"));
  EXPECT_TRUE(matches_glob("*", ""));
  EXPECT_FALSE(matches_glob("ab*ba", "aba"));
  EXPECT_FALSE(matches_glob("a*b", "a-b-"));
}

TEST(Signatures, SplitAtTheOutermostCommas) {
  const Signature signature = parse_signature(
      "void ops::run<std::pair<int, int>, 4>(std::pair<int, int>, float const*, void (*)(int, "
      "int))");
  EXPECT_EQ(signature.name, "ops::run<std::pair<int, int>, 4>");
  ASSERT_EQ(signature.parameters.size(), 3U);
  EXPECT_FALSE(is_data_pointer(signature.parameters[0]));
  EXPECT_TRUE(is_data_pointer(signature.parameters[1]));
  EXPECT_FALSE(is_data_pointer(signature.parameters[2]));
  EXPECT_TRUE(is_data_pointer("float (*) [16]"));
  EXPECT_FALSE(is_data_pointer("View<float*>"));
  EXPECT_EQ(parse_signature("Model::operator()(int) const [clone .cold]").name,
            "Model::operator()");
}

}  // namespace
}  // namespace cuguard
