#include "api/operand_rules.hpp"

#include <gtest/gtest.h>
#include <library_types.h>

#include <map>

#include "api/names.hpp"
#include "text/error.hpp"
#include "text/strings.hpp"

namespace cuguard::api {
namespace {

const std::map<std::string_view, std::string_view> kRules{
#define CUGUARD_OPERANDS(hook, descriptors, rule) {#hook, rule},
#include "api/operands.inc"
#undef CUGUARD_OPERANDS
};

struct TableRow {
  const char* api;
  const char* symbol;
  const char* effect;
  const char* hook;
};

constexpr TableRow kRows[] = {
#define CUGUARD_FUNCTION(api, symbol, name, twin_of, since, effect, hook, parameters) \
  {#api, #symbol, #effect, #hook},
#include "api/functions.inc"
#undef CUGUARD_FUNCTION
};

// The bytes that each operand needs, when the function is given these words.
std::vector<std::uint64_t> bytes_for(std::string_view symbol, std::vector<std::uint64_t> words) {
  const TableRow* row = std::ranges::find(kRows, symbol, &TableRow::symbol);
  words.resize(32);
  arch::Frame frame{{}, {}, &words[arch::kRegisterWords]};
  std::copy_n(words.begin(), arch::kRegisterWords, frame.registers.begin());
  std::vector<std::uint64_t> bytes;
  for (const OperandRule& rule :
       api::bind(kRules.at(row->hook), parameters_of(row - kRows)).operands) {
    bytes.push_back(rule.operand_in(frame).shape.bytes());
  }
  return bytes;
}

using Bytes = std::vector<std::uint64_t>;

TEST(OperandRules, FitEveryFunctionThatNamesThem) {
  for (const TableRow& row : kRows) {
    if (!kRules.contains(row.hook)) continue;
    try {
      api::bind(kRules.at(row.hook), parameters_of(&row - kRows));
    } catch (const Error& error) {
      ADD_FAILURE() << row.symbol << ": " << error.what();
    }
  }
  EXPECT_THROW(api::bind("x[n]", "(Data<4> x, Int m)"), Error);
}

TEST(OperandRules, CoverEveryComputeCallOfCudnn) {
  std::vector<std::string> without;
  for (const TableRow& row : kRows) {
    const std::string_view parameters = parameters_of(&row - kRows);
    if (row.effect == std::string_view("acts") && parameters.starts_with("(In<k_cudnnHandle_t>") &&
        contains(parameters, "Data<0>") && !kRules.contains(row.hook) &&
        row.hook != std::string_view("backend_execute")) {
      without.emplace_back(row.symbol);
    }
  }
  // Their memory is the host's.
  EXPECT_EQ(join(without, " "), "cudnnRestoreAlgorithm cudnnSaveAlgorithm");
}

TEST(OperandRules, SayWhatIsWrittenAndWhatIsWaitedFor) {
  const CallRule rule =
      api::bind("^a >b ~>c @>d", "(Data<4> a, Data<4> b, Data<4> d, Data<4> result)");
  std::vector<std::tuple<bool, bool, bool>> marks;
  for (const OperandRule& each : rule.operands) {
    marks.emplace_back(each.is_used_in_part, each.is_written, each.may_be_hosts);
  }
  EXPECT_EQ(marks,
            (decltype(marks){{true, false, false}, {false, true, false}, {false, true, true}}));
  EXPECT_EQ(rule.other_pointers.size(), 2U);
  EXPECT_TRUE(rule.result && !rule.may_wait);
  EXPECT_TRUE(api::bind("a waits", "(Data<4> a)").may_wait);
}

TEST(OperandRules, FollowTransposesAndStopAtTheLastElement) {
  // handle, transa, transb, m, n, k, alpha, A, lda, B, ldb, beta, C, ldc
  EXPECT_EQ(bytes_for("cublasSgemm_v2", {0, 1, 0, 3, 5, 2, 0, 0, 10, 0, 2, 0, 0, 4}),
            (Bytes{4 * 22, 4 * 10, 4 * 19}));
  EXPECT_EQ(bytes_for("cublasZtpmv_v2", {0, 0, 0, 0, 4, 0, 0, -3ULL}), (Bytes{16 * 10, 16 * 10}));
}

TEST(OperandRules, ReadEachNumberAtItsOwnWidth) {
  constexpr std::uint64_t kHigh = std::uint64_t{1} << 32;
  EXPECT_EQ(bytes_for("cublasDscal_v2", {0, kHigh + 2, 0, 0, kHigh + 1}), Bytes{16});
  EXPECT_EQ(bytes_for("cublasDscal_v2_64", {0, kHigh, 0, 0, 1}), Bytes{8 * kHigh});
}

TEST(OperandRules, TakeTypesAndBatchesFromTheirParameters) {
  EXPECT_EQ(bytes_for("cublasGemmStridedBatchedEx",
                      {0, 0,         0, 2, 2, 2, 0,          0, CUDA_R_16F, 2, 100,
                       0, CUDA_R_8I, 2, 0, 0, 0, CUDA_C_32F, 2, 4,          3}),
            (Bytes{2 * 204, 4, 8 * 12}));
  EXPECT_EQ(element_bits_of(33), 4U);  // CUDA_R_4F_E2M1, from CUDA 12.8 on.
  EXPECT_EQ(element_bits_of(CUDA_C_64U), 128U);
}

}  // namespace
}  // namespace cuguard::api
