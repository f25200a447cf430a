#include <gtest/gtest.h>

#include <array>

#include "intercept/function.hpp"

namespace cuguard::preload {
namespace {

Function row(const char* symbol, int since, std::uint8_t stack_words, bool has_older_version,
             Effect effect = Effect::acts) {
  return {{},
          {symbol, apis::runtime, effect},
          nullptr,
          nullptr,
          stack_words,
          false,
          has_older_version,
          false,
          since,
          symbol};
}

std::array<Function, 5> rows{row("cudaCopy", 13000, 2, true), row("cudaCopy", 12080, 3, true),
                             row("cudaCopy", 11080, 0, false),
                             row("cudaCopy_ptsz", 13000, 2, false),
                             row("cudaIgnored", 11080, 0, false, Effect::ignored)};

TEST(Functions, AreFoundByTheirWholeSymbol) {
  EXPECT_EQ(find_function("cudaCopy"), &rows[0]);
  EXPECT_EQ(find_function("cudaCopy_ptsz"), &rows[3]);
  EXPECT_EQ(find_function("cudaCop"), nullptr);
  EXPECT_EQ(find_function("cudaIgnored"), nullptr);
  EXPECT_EQ(functions_from("cudaCopy").size(), 4U);
}

TEST(Functions, HaveTheVersionOfTheirReleaseOrElseTheWidest) {
  EXPECT_EQ(&version_in(rows[0], 14000), &rows[0]);
  EXPECT_EQ(&version_in(rows[0], 13000), &rows[0]);
  EXPECT_EQ(&version_in(rows[0], 12090), &rows[1]);
  EXPECT_EQ(&version_in(rows[0], 11000), &rows[2]);
  EXPECT_EQ(&version_in(rows[0], std::nullopt), &rows[1]);
}

}  // namespace

std::span<Function> all_functions() { return rows; }

}  // namespace cuguard::preload
