// Times the typical kernels.

#include <memory>
#include <random>

#include "timing.hpp"
#include "typical_kernels.hpp"

namespace {

constexpr int kSide = 4096;
constexpr int kElements = kSide * kSide;
constexpr int kRows = 1 << 20;  // Of the sparse matrix, and keys of the sort.
constexpr int kRowLength = kElements / kRows;

template <class T>
using Block = std::unique_ptr<T, decltype(&cudaFree)>;

template <class T, class Value>
Block<T> block_of(int count, Value value_at) {
  std::vector<T> values(count);
  for (int i = 0; i < count; ++i) values[i] = value_at(i);
  T* block = nullptr;
  cudaMalloc(&block, count * sizeof(T));
  cudaMemcpy(block, values.data(), count * sizeof(T), cudaMemcpyHostToDevice);
  return {block, cudaFree};
}

void sort_keys(float* keys) {
  for (int run = 2; run <= kRows; run *= 2) {
    for (int distance = run / 2; distance > 0; distance /= 2) {
      exchange<<<kRows / kThreads, kThreads>>>(keys, distance, run);
    }
  }
}

}  // namespace

int main() {
  std::minstd_rand generator(1);
  const auto any = [&](int /*i*/) { return static_cast<float>(generator() % 1024) / 1024; };
  const Block<float> first = block_of<float>(kElements, any);
  const Block<float> second = block_of<float>(kElements, any);
  const Block<float> third = block_of<float>(kElements, any);
  const Block<int> row_starts = block_of<int>(kRows + 1, [](int i) { return i * kRowLength; });
  const Block<int> row_columns = block_of<int>(kElements, [&](int i) {
    constexpr int kBand = 4096;
    return (i / kRowLength + static_cast<int>(generator() % kBand)) % kRows;
  });
  const float *a = first.get(), *b = second.get();
  const int *starts = row_starts.get(), *columns = row_columns.get();
  float* out = third.get();

  constexpr int kBlocks = kElements / kThreads, kOrder = 1024, kTokens = 1024, kHeads = 8;
  const dim3 tiles(kOrder / kTile, kOrder / kTile), tile(kTile, kTile);
  const dim3 heads(kTokens / kTokensInTile, kHeads);
  const auto timed = [](int count, auto work) { return [=] { return time_each(count, work); }; };
  return serve({
      {"vector-add", timed(20, [=] { add<<<kBlocks, kThreads>>>(a, b, out, kElements); })},
      {"stencil", timed(20, [=] { smooth<<<kBlocks, kThreads>>>(a, out, kSide); })},
      {"matrix-product", timed(5, [=] { multiply<<<tiles, tile>>>(a, b, out, kOrder); })},
      {"reduction", timed(20, [=] { reduce<<<1024, kThreads>>>(a, out, kElements); })},
      {"sparse-product", timed(10,
                               [=] {
                                 multiply_sparse<<<kRows / kThreads, kThreads>>>(starts, columns, a,
                                                                                 b, out, kRows);
                               })},
      {"sort", timed(1, [=] { sort_keys(out); })},
      {"attention", timed(5, [=] { attend<<<heads, kTokensInTile>>>(a, b, b, out, kTokens); })},
  });
}
