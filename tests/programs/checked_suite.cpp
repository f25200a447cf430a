// A GoogleTest suite that links cuguard::gtest. The tests whose names end in Fails must fail.

#include <cuda_runtime_api.h>

#include <cuguard/gtest.hpp>

namespace {

void* allocate(std::size_t bytes) {
  void* block = nullptr;
  cudaMalloc(&block, bytes);  // => allocate
  return block;
}

void free_twice() {
  void* block = allocate(8);
  cudaFree(block);
  cudaFree(block);  // => double-free
}

struct Buffer {
  void* data = allocate(256);
  ~Buffer() { cudaFree(data); }
};

TEST(Plain, Clean) { EXPECT_EQ(cudaFree(allocate(8)), cudaSuccess); }
TEST(Plain, LeakFails) { EXPECT_NE(allocate(8), nullptr); }
TEST(Plain, DoubleFreeFails) { EXPECT_NO_FATAL_FAILURE(free_twice()); }
TEST(Plain, CleanAfterOthers) { EXPECT_NE(Buffer().data, nullptr); }

class Fixture : public testing::TestWithParam<int> {
 protected:
  static void SetUpTestSuite() { shared = allocate(64); }
  static void TearDownTestSuite() { cudaFree(shared); }

  static inline void* shared = nullptr;
  Buffer buffer;
};

TEST_P(Fixture, OwnsMemory) {
  EXPECT_EQ(cudaMemcpy(buffer.data, shared, 64, cudaMemcpyDefault), cudaSuccess);
}
TEST_P(Fixture, EachParameterFails) { EXPECT_NO_FATAL_FAILURE(free_twice()); }
INSTANTIATE_TEST_SUITE_P(Two, Fixture, testing::Values(1, 2));

class Environment : public testing::Environment {
  void SetUp() override { block_ = allocate(64); }
  void TearDown() override { cudaFree(block_); }
  void* block_ = nullptr;
};
const testing::Environment* const kEnvironment =
    testing::AddGlobalTestEnvironment(new Environment());

TEST(CheckedDeathTest, ChildKeepsItsStatus) {
  for (const char* style : {"fast", "threadsafe"}) {
    GTEST_FLAG_SET(death_test_style, style);
    // NOLINTNEXTLINE(concurrency-mt-unsafe): it is the death that is tested.
    EXPECT_EXIT((allocate(8), std::exit(0)), testing::ExitedWithCode(0), "");
  }
}

TEST(StaticCache, KeptUntilExit) {
  const cuguard::KeepUntilExit keep;
  static const Buffer kCache;
  EXPECT_NE(kCache.data, nullptr);
}

TEST(Assertions, Hold) {
  const Buffer outside;
  EXPECT_CUDA_NO_LEAK(const Buffer inside);
  EXPECT_CUDA_NO_ALLOCATION(cudaMemset(outside.data, 0, 8));
  EXPECT_CUDA_PEAK_BELOW(257, {
    for (int i = 0; i < 3; ++i) Buffer();
  });
  ASSERT_CUDA_FINDING("double-free", free_twice());
  ASSERT_CUDA_FINDING("leak", allocate(8));
}

TEST(Assertions, NoLeakFails) { EXPECT_CUDA_NO_LEAK(allocate(8)); }
TEST(Assertions, NoAllocationFails) { EXPECT_CUDA_NO_ALLOCATION(Buffer()); }
TEST(Assertions, PeakFails) { EXPECT_CUDA_PEAK_BELOW(256, Buffer()); }
TEST(Assertions, FindingFails) { EXPECT_CUDA_FINDING("double-free", Buffer()); }

TEST(Api, MeasuresGrowthAndPeaks) {
  const std::uint64_t before = cuguard_current_bytes();
  const cuguard::Checkpoint start;
  const cuguard::Peak outer;
  cudaFree(allocate(1000));
  const Buffer buffer;
  EXPECT_EQ(cuguard::Peak().bytes(), 0U);
  EXPECT_EQ(outer.bytes(), 1000U);
  EXPECT_EQ(start.growth().resources, 1U);
  EXPECT_EQ(start.growth().bytes, 256U);
  EXPECT_EQ(start.growth().allocations, 2U);
  EXPECT_EQ(cuguard_current_bytes(), before + 256);
  EXPECT_GE(cuguard_peak_bytes(), before + 1000);
}

TEST(Api, IgnoresARegion) {
  const cuguard::Ignore ignore;
  free_twice();
  EXPECT_NE(allocate(8), nullptr);
}

TEST(Api, RefusesTheChosenAllocation) {
  const cuguard::FailAllocation second(2);
  EXPECT_NE(Buffer().data, nullptr);
  EXPECT_EQ(Buffer().data, nullptr);
  EXPECT_EQ(cudaGetLastError(), cudaErrorMemoryAllocation);
  EXPECT_NE(Buffer().data, nullptr);
}

TEST(Api, ChecksAPoolsPieces) {
  const Buffer arena;
  cuguard_pool_alloc(arena.data, 16);
  EXPECT_EQ(cudaMemset(arena.data, 0, 16), cudaSuccess);
  EXPECT_CUDA_FINDING("out-of-bounds", cudaMemset(arena.data, 0, 17));
  cuguard_pool_free(arena.data);
  EXPECT_CUDA_FINDING("use-after-free", cudaMemset(arena.data, 0, 1));
  EXPECT_CUDA_FINDING("double-free", cuguard_pool_free(arena.data));
  EXPECT_CUDA_FINDING("leak", cuguard_pool_alloc(arena.data, 16));
}

}  // namespace
