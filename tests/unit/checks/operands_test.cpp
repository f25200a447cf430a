#include "checks/program.hpp"

namespace cuguard::test {
namespace {

constexpr Handle kTensor{&resources::k_cudnnTensorDescriptor_t, 0x700};
constexpr Handle kPooling{&resources::k_cudnnPoolingDescriptor_t, 0x800};

class Operands : public Checked {
 protected:
  Texts compute(const Operand& operand, std::span<const Handle> descriptors = {}) {
    submit(events::Compute{{{&resources::k_cudnnHandle_t, 0x600}},
                           {&operand, 1},
                           descriptors,
                           [&](const Handle&) { return shape; }},
           status::success, kLibraryCall);
    return messages();
  }

  Shape shape{{2, 3}, {10, 1}, 32};
};

TEST_F(Operands, AStridedTensorEndsAtItsLastElement) {
  const std::uint64_t block = allocate(52);
  EXPECT_EQ(compute({"y", block, kTensor}), Texts{});
  EXPECT_EQ(compute({"y", block + 1, kTensor}),
            Texts{"cudnnCall's y is described as 2x3 and needs 52 B, but it is at offset 1 of "
                  "device memory (52 B from cuCall)"});
}

TEST_F(Operands, ABlockThatIsTooSmallIsOneFinding) {
  const std::uint64_t block = allocate(8);
  launch(kFill, block);
  EXPECT_EQ(
      compute({"workspace", block, {}, 9}),
      Texts{
          "cudnnCall was told that workspace has 9 B, but it is device memory (8 B from cuCall)"});
  EXPECT_EQ(compute({"y", block, kTensor}), Texts{});
  driver.write(block, 52);
  free(block);
}

TEST_F(Operands, OnlyOptionalAndEmptyOnesMayBeAnywhere) {
  EXPECT_EQ(compute({"workspace", kHostMemory, {}, 0}), Texts{});
  EXPECT_EQ(compute({"z", 0, kTensor, 0, true}), Texts{});
  EXPECT_EQ(compute({"x", 0, kTensor}), Texts{"cudnnCall's x is null"});
  EXPECT_EQ(compute({"x", allocate(52), {kTensor.resource, 0}}),
            Texts{"cudnnCall was given a null descriptor for x"});
  EXPECT_EQ(compute({"x", kHostMemory, kTensor}).size(), 1U);
}

TEST_F(Operands, AMatrixThatIsEmptyOrScaledByZeroMayBeAnywhere) {
  double alpha = 0;
  Operand matrix{.name = "A", .address = allocate(8), .shape = {{2, 2}, {1, 3}, 64}};
  matrix.step_name = "lda";
  matrix.step = 3;
  matrix.scalar = {reinterpret_cast<std::uintptr_t>(&alpha), 0};
  driver.probed = Where::pageable;
  EXPECT_EQ(compute(matrix), Texts{});
  EXPECT_EQ(compute({.name = "B", .shape = {{2, 0}, {}, 32}}), Texts{});
  alpha = 1;
  EXPECT_EQ(compute(matrix),
            Texts{"cudnnCall's A has 2x2 elements with lda = 3 and needs 40 B, but "
                  "it is device memory (8 B from cuCall)"});
}

TEST_F(Operands, AnUnsetDescriptorIsBlamedOnce) {
  tell(events::Create{kTensor}, kLibraryCall);
  shape = {};
  const std::uint64_t block = allocate(8);
  EXPECT_EQ(
      compute({"x", block, kTensor}),
      Texts{"cudnnCall was given a tensor descriptor (from cudnnCall) for x that was never set"});
  EXPECT_EQ(compute({"x", block, kTensor}), Texts{});
}

TEST_F(Operands, ADescriptorWithNoShapeMustHaveBeenDescribed) {
  const Handle other{kPooling.resource, kPooling.value + 8};
  for (const Handle& descriptor : {kPooling, other}) tell(events::Create{descriptor}, kLibraryCall);
  tell(events::Describe{kPooling}, kLibraryCall);
  EXPECT_EQ(compute({}, {&kPooling, 1}), Texts{});
  tell(events::RejectedDescriptors{{&other, 1}, nullptr}, kLibraryCall);
  EXPECT_EQ(kinds(), Texts{"unset-descriptor"});
}

}  // namespace
}  // namespace cuguard::test
