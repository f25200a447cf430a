// A GoogleTest suite that links cuguard::gtest. The tests whose names end in Fails must fail.

#include <cuda_runtime_api.h>

#include <cuguard/gtest.hpp>
#include <cuguard/rmm.hpp>
#include <list>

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

// With --leak-check lost, these two pass.
TEST(StaticCache, UnmarkedFails) {
  static std::vector<std::unique_ptr<Buffer>> cache;
  EXPECT_NE(cache.emplace_back(std::make_unique<Buffer>())->data, nullptr);
}

TEST(StaticCache, InAnAssertionFails) {
  static std::list<Buffer> cache;
  EXPECT_CUDA_NO_LEAK(cache.emplace_back());
}

TEST(EarlyEnd, LeavesItsBlocksAndFails) {
  void* first = allocate(8);
  void* second = allocate(8);
  ASSERT_EQ(first, second);
  cudaFree(first);
  cudaFree(second);
}

// It takes a new segment for each piece, and gives them back at exit.
class Pool final : public rmm::mr::device_memory_resource {
  void* do_allocate(std::size_t /*bytes*/, cudaStream_t /*stream*/) override {
    return static_cast<char*>(segments_.emplace_back().data) + 16;
  }
  void do_deallocate(void* /*piece*/, std::size_t /*bytes*/,
                     cudaStream_t /*stream*/) noexcept override {}

  std::list<Buffer> segments_;
};

rmm::mr::device_memory_resource& pieces() {
  static Pool pool;
  static cuguard::RmmAdaptor adaptor(pool);
  return adaptor;
}

TEST(Rmm, GrowsThePool) {
  for (const std::size_t bytes : {0, 100}) {
    void* piece = pieces().allocate(nullptr, bytes);
    EXPECT_EQ(cudaMemset(piece, 0, bytes), cudaSuccess);
    pieces().deallocate(nullptr, piece, bytes);
  }
}

TEST(Rmm, LeakFails) { EXPECT_NE(pieces().allocate(nullptr, 100), nullptr); }

TEST(Rmm, OverrunFails) {
  void* piece = pieces().allocate(nullptr, 100);
  EXPECT_EQ(cudaMemset(piece, 0, 101), cudaSuccess);
  pieces().deallocate(nullptr, piece, 100);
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
