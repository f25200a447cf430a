#include "text/sizes.hpp"

#include <gtest/gtest.h>

#include "text/error.hpp"
#include "text/quantities.hpp"

namespace cuguard {
namespace {

TEST(Sizes, AreReadAsPeopleTypeThem) {
  for (const char* text : {"1.5G", "1.5gb", " 1.5 GiB ", "1536Mi", "1.5\u00a0GB", "1610612736",
                           "1610612736 bytes", "1.610612736e9", "1572864k"}) {
    EXPECT_EQ(parse_bytes(text), std::uint64_t{3} << 29) << text;
  }
  EXPECT_EQ(parse_bytes(".5K"), 512U);
  EXPECT_EQ(parse_bytes("0"), 0U);
}

TEST(Sizes, AreRefusedRatherThanGuessed) {
  for (const char* text : {"", "G", "-1G", "1,5G", "1,024M", "1.5", "2 Gbit", "2G5", "50%",
                           "1.2.3M", "nan", "inf", "1e400", "9999999T", "0x10"}) {
    EXPECT_THROW(parse_bytes(text), Error) << text;
  }
}

TEST(Durations, HaveAtMostTwoUnits) {
  constexpr std::uint64_t kSecond = 1'000'000'000;
  EXPECT_EQ(format_duration(kSecond * 4 / 10), "0.4 s");
  EXPECT_EQ(format_duration(60 * kSecond - 1), "59 s");
  EXPECT_EQ(format_duration(200 * kSecond), "3 min 20 s");
  EXPECT_EQ(format_duration(3600 * kSecond), "1 h 0 min");
  EXPECT_EQ(format_duration(kSecond * 3600 * 52), "2 d 4 h");
}

}  // namespace
}  // namespace cuguard
