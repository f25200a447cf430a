#include "arch/redirect.hpp"

#include <gtest/gtest.h>
#include <sys/mman.h>

#include <algorithm>

namespace cuguard::arch {
namespace {

using Code = std::vector<std::uint8_t>;

Code operator+(Code first, const Code& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

Code no_operations(std::size_t count) { return Code(count, 0x90); }  // NOLINT(*-braced-init-list)

const Code kReturnSeven{0xb8, 7, 0, 0, 0, 0xc3};

// What the function returns once its start has been moved. Nothing if it cannot be.
std::optional<int> result_when_moved(const Code& code) {
  constexpr std::size_t kSize = 4096;
  auto* page = static_cast<std::uint8_t*>(
      mmap(nullptr, kSize, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  std::ranges::copy(code, page);
  const auto begin = reinterpret_cast<std::uintptr_t>(page);
  Redirector redirector(begin, begin + kSize, 1);
  void* moved = nullptr;
  std::optional<int> result;
  if (redirector.intercept({page, code.size()}, nullptr, moved) && redirector.commit()) {
    result = reinterpret_cast<int (*)()>(moved)();
  }
  munmap(redirector.islands().data(), redirector.islands().size());
  munmap(page, kSize);
  return result;
}

TEST(Redirect, PlainInstructionsAreMoved) {
  const Code end_branch{0xf3, 0x0f, 0x1e, 0xfa};
  EXPECT_EQ(result_when_moved(end_branch + kReturnSeven), 7);
}

TEST(Redirect, ALoadRelativeToItselfStillFindsItsData) {
  const Code load_and_return{0x8b, 0x05, 2, 0, 0, 0, 0xc3};
  EXPECT_EQ(result_when_moved(load_and_return + kReturnSeven), 7);
}

TEST(Redirect, AJumpAtTheStartKeepsItsTarget) {
  EXPECT_EQ(result_when_moved(Code{0xeb, 4, 0xcc, 0xcc, 0xcc, 0xcc} + kReturnSeven), 7);
}

TEST(Redirect, ACallOrAConditionAtTheStartIsRefused) {
  EXPECT_FALSE(result_when_moved(Code{0xe8, 1, 0, 0, 0, 0xc3} + kReturnSeven));
  EXPECT_FALSE(result_when_moved(Code{0x74, 0} + kReturnSeven));
}

TEST(Redirect, AShortBranchIntoTheStartIsRefusedAndOneBehindItIsNot) {
  const Code body = no_operations(124) + kReturnSeven;
  EXPECT_FALSE(result_when_moved(body + Code{0x75, 0x80} + no_operations(9)));
  EXPECT_EQ(result_when_moved(body + Code{0x75, 0x81} + no_operations(9)), 7);
}

TEST(Redirect, ATailCallIsOneOnlyIfNothingCanComeInItsPlace) {
  Redirector redirector(0, 0, 0);
  const Code jump{0xe9, 3, 0, 0, 0};
  const Code framed = Code{0x55, 0x48, 0x89, 0xe5, 0x5d} + jump;
  EXPECT_EQ(redirector.tail_call_of(framed) - framed.data(), 13);
  for (const Code& other : {Code{0xc3}, Code{0x74, 5}, Code{0xff, 0xe0}, Code{0xff, 0xd0}}) {
    EXPECT_EQ(redirector.tail_call_of(other + jump), nullptr);
  }
}

TEST(Redirect, SoIsALongOne) {
  const Code body = no_operations(249) + kReturnSeven;
  EXPECT_FALSE(result_when_moved(body + Code{0xe9, 0x00, 0xff, 0xff, 0xff} + no_operations(9)));
  EXPECT_EQ(result_when_moved(body + Code{0xe9, 0x01, 0xff, 0xff, 0xff} + no_operations(9)), 7);
}

}  // namespace
}  // namespace cuguard::arch

// The library's entry routine. These tests call only what was moved.
extern "C" void cuguard_enter() {}
