// Holds proofs against what random kernels really do in the emulator.

#include <gtest/gtest.h>

#include "emulated_kernel.hpp"
#include "proved.hpp"
#include "random_programs.hpp"
#include "text/strings.hpp"

namespace cuguard::twin {
namespace {

using test::pick;

// Integer arithmetic in %s0 to %s5, with branches and loops. At each USE, %x is an offset.
class RandomKernel {
 public:
  RandomKernel() {
    add_statements(0);
    add_use();
  }

  [[nodiscard]] std::string text(std::string_view use) const {
    return R"(.version 8.0 .target sm_80 .address_size 64
      .entry k(.param .u64 a, .param .u64 n, .param .u64 m) {
      .reg .b64 %a, %x, %y; .reg .b32 %s<6>, %c<3>; .reg .pred %p, %q;
      ld.param.u64 %y, [a]; cvta.to.global.u64 %a, %y; ld.param.u32 %s0, [n]; ld.param.u32 %s1, [m];
      mov.u32 %s2, %tid.x; mov.u32 %s3, %ctaid.x; mov.u32 %s4, %ntid.x;
      mad.lo.s32 %s5, %s3, %s4, %s2;
)" + replace_all(body_, "USE", use) +
           "ret; }";
  }

 private:
  static std::string_view one_of(std::initializer_list<std::string_view> words) {
    return words.begin()[pick(words.size())];
  }
  static std::string reg() { return fmt::format("%s{}", pick(6)); }
  static std::string number() {
    if (pick(12) == 0) {
      return std::string(one_of({"0x7fffffff", "0x40000000", "-1431655765", "65535"}));
    }
    return std::to_string(static_cast<int>(pick(40)) - 8);
  }
  static std::string operand() { return pick(2) == 0 ? reg() : number(); }

  template <class... Parts>
  void line(fmt::format_string<Parts...> text, Parts&&... parts) {
    body_ += fmt::format(text, std::forward<Parts>(parts)...) + "\n";
  }

  void add_comparison(std::string_view predicate, const std::string& left) {
    line("setp.{}.{} {}, {}, {};", one_of({"lt", "le", "gt", "ge", "eq", "ne"}),
         one_of({"s32", "u32"}), predicate, left, operand());
  }

  void add_test() {
    add_comparison("%p", reg());
    if (pick(3) != 0) return;
    add_comparison("%q", reg());
    line("{}.pred %p, %p, %q;", one_of({"and", "or", "xor"}));
  }

  void add_arithmetic() {
    const std::uint64_t choice = pick(13);
    if (choice == 0) {
      add_test();
      line("selp.b32 {}, {}, {}, %p;", reg(), reg(), operand());
    } else if (choice == 1) {
      add_test();
      line("@%p add.s32 {}, {}, {};", reg(), reg(), operand());
    } else if (choice == 2) {
      line("{} {}, {};",
           one_of({"neg.s32", "not.b32", "abs.s32", "mov.b32", "cvt.u32.u8", "cvt.s32.s8",
                   "cvt.s8.s32"}),
           reg(), reg());
    } else if (choice == 3) {
      line("{} {}, {}, {}, {};", one_of({"mad.lo.s32", "mad24.lo.u32", "bfe.u32"}), reg(), reg(),
           operand(), pick(20));
    } else if (choice == 4) {
      line("{} {}, {}, {};",
           pick(2) == 0 ? "bfe.u32 " + reg() + ","
                        : fmt::format("bfi.b32 {}, {}", reg(), reg()) + ",",
           reg(), pick(20), pick(20));
    } else {
      line("{} {}, {}, {};", one_of({"add.s32",    "add.s32", "sub.s32", "mul.lo.s32", "mul.hi.u32",
                                     "mul.hi.s32", "and.b32", "and.b32", "or.b32",     "xor.b32",
                                     "shl.b32",    "shr.u32", "shr.s32", "div.s32",    "div.u32",
                                     "rem.s32",    "rem.u32", "min.s32", "min.u32",    "max.s32"}),
           reg(), reg(), operand());
    }
  }

  void add_use() { line("mul.wide.{} %x, {}, 1; USE", one_of({"s32", "s32", "u32"}), reg()); }

  // A count of its own ends it, if its test does not.
  void add_loop(int depth) {
    const int label = labels_++;
    const std::string stepper = reg();
    line("mov.u32 %c{}, {};\nL{}:", depth, 1 + pick(6), label);
    add_statements(depth + 1);
    line("{0} {1}, {1}, {2};", one_of({"add.s32", "add.s32", "sub.s32", "shl.b32", "shr.u32"}),
         stepper, 1 + pick(4));
    if (pick(2) == 0) {
      add_comparison("%p", stepper);
      line("@%p bra E{};", label);
    }
    line("add.s32 %c{0}, %c{0}, -1; setp.ne.s32 %p, %c{0}, 0; @%p bra L{1};\nE{1}:", depth, label);
  }

  void add_statements(int depth) {
    for (std::uint64_t left = 1 + pick(4); left != 0; --left) {
      const std::uint64_t choice = pick(depth < 3 ? 10 : 7);
      if (choice < 6) {
        add_arithmetic();
      } else if (choice == 6) {
        add_use();
      } else if (choice == 7) {
        add_loop(depth);
      } else {
        const int label = labels_++;
        add_test();
        line("@%p {};", choice == 8 ? "ret" : fmt::format("bra E{}", label));
        add_statements(depth + 1);
        line("E{}:", label);
      }
    }
  }

  std::string body_;
  int labels_ = 0;
};

TEST(ProofModel, NoLaunchIsProvedThatLeavesItsBlockAndMostOthersAre) {
  int launches = 0, proved = 0;
  EXPECT_TRUE(test::holds_for_random_programs([&] {
    const RandomKernel kernel;
    const std::string storing = kernel.text("add.s64 %y, %a, %x; st.global.b8 [%y], 0;");
    RC_LOG() << storing;
    const Twin twin = twin_from(storing);
    emulate::EmulatedKernels emulator(
        {kernel.text("red.global.min.s64 [%a], %x; red.global.max.s64 [%a+8], %x;")});
    const std::span ends = emulator.make<std::int64_t>(2);
    for (int round = 0; round < 4; ++round) {
      const std::uint32_t blocks = 1 + pick(4), threads = 1 + pick(40);
      const std::uint32_t n = pick(100), m = pick(24) - 4;
      ends[0] = 0;
      ends[1] = -1;
      RC_ASSERT(emulator.launch("k", {{blocks, 1, 1}, {threads, 1, 1}}, ends, n, m).ending ==
                emulate::Ending::finished);
      RC_LOG() << fmt::format("\n<<<{}, {}>>>({}, {}): {} to {}", blocks, threads, n, m, ends[0],
                              ends[1]);
      const auto is_proved_with = [&](std::uint64_t before, std::uint64_t behind) {
        return is_proved(twin, {{{blocks}, {threads}}, before, behind, {n, m}});
      };
      constexpr std::uint64_t kPlenty = std::uint64_t{1} << 40;
      RC_ASSERT(ends[0] == 0 || !is_proved_with(-ends[0] - 1, kPlenty));
      RC_ASSERT(ends[1] < 0 || !is_proved_with(kPlenty, ends[1]));
      ++launches;
      proved += is_proved_with(-ends[0], ends[1] + 1) ? 1 : 0;
    }
  }));
  EXPECT_GT(2 * proved, launches);
}

}  // namespace
}  // namespace cuguard::twin
