#include <gtest/gtest.h>

#include "model/operands.hpp"

namespace cuguard {
namespace {

Touch floats_at(std::uint64_t address, const Shape::Sizes& dimensions,
                const Shape::Sizes& strides) {
  return touch_of({"x", address}, {dimensions, strides, 32});
}

TEST(Rows, OfAPackedTensorAreOneInAnyOrderOfItsDimensions) {
  EXPECT_EQ(floats_at(64, {2, 3, 4, 5}, {60, 1, 15, 3}), Touch{Rows({64, 480})});
  EXPECT_EQ(floats_at(64, {2, 1, 4, 5}, {20, 7, 5, 1}), Touch{Rows({64, 160})});
  EXPECT_EQ(floats_at(64, {7, 4}, {0, 1}), Touch{Rows({64, 16})});
}

TEST(Rows, HaveGapsEvenIfTheirSpanIsThatOfAPackedTensor) {
  EXPECT_TRUE(floats_at(64, {2, 2, 2}, {5, 1, 1}).rows.has_gaps());
}

TEST(Rows, OfTwoGroupsOfChannelsDoNotMeet) {
  const auto channels = [](std::uint64_t first) {
    return floats_at(64 + 4 * first, {2, 3, 4, 4}, {96, 1, 24, 6}).rows;
  };
  EXPECT_FALSE(channels(0).first_shared_with(channels(3)));
  const std::optional<Range> shared = channels(0).first_shared_with(channels(2));
  ASSERT_TRUE(shared);
  EXPECT_EQ(shared->address, 72U);
  EXPECT_EQ(shared->size, 4U);
}

TEST(Rows, ThatTakeMoreThanTwoStepsAreOnlyAPartOfTheirSpan) {
  EXPECT_EQ(floats_at(64, {2, 2, 2}, {2, 10, 100}),
            (Touch{Rows({64, 452}), Action::reads, Share::some}));
  EXPECT_EQ(floats_at(64, {2, 2, 2}, {1, 10, 100}).share, Share::all);
}

TEST(Rows, WithGapsDoNotCoverWhatLiesInThem) {
  const Rows whole({0, 1024});
  const Rows pitched({0, 1024}, {100, 512});
  EXPECT_TRUE(whole.covers(pitched));
  EXPECT_FALSE(pitched.covers(Rows({100, 4})));
  EXPECT_EQ(pitched.end(), 612U);
}

}  // namespace
}  // namespace cuguard
