// What --host-heap adds to the allocator, and how long its trace takes. Run it with and without the
// option, on the simulated device; bench/heap.py does.

#include <cuda_runtime_api.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>
#include <cuguard/cuguard.hpp>
#include <random>
#include <thread>
#include <utility>

namespace {

template <class Work>
double seconds_of(Work work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

using Replace = void(char*& block, std::size_t size);

// Keeps 4,096 blocks of 16 to 1,024 bytes alive, and replaces them in turn. Returns the nanoseconds
// for one, from the fastest of many short rounds.
double churn(Replace* replace, bool has_one_size) {
  constexpr int kPairs = 20'000;
  std::array<char*, 4096> blocks{};
  std::minstd_rand random;
  double best = 1;
  for (int round = 0; round < 200; ++round) {
    best = std::min(best, seconds_of([&] {
                      for (int i = 0; i < kPairs; ++i) {
                        replace(blocks[i % blocks.size()], has_one_size ? 64 : 16 << random() % 7);
                      }
                    }));
  }
  return best / kPairs * 1e9;
}

[[gnu::noinline]] void with_malloc(char*& block, std::size_t size) {
  std::free(block);
  block = static_cast<char*>(std::malloc(size));
}

[[gnu::noinline]] void with_new(char*& block, std::size_t size) {
  delete[] block;
  block = new char[size];
}

// Each path through it is a stack of its own, deeper than those that are kept.
[[gnu::noinline]] void by_path(unsigned path, int depth, char*& block, std::size_t size) {
  if (depth == 0) {
    with_new(block, size);
  } else if ((path & 1) != 0) {
    by_path(path >> 1, depth - 1, block, size);
    asm volatile("nop");
  } else {
    by_path(path >> 1, depth - 1, block, size);
  }
  asm volatile("");
}

void with_many_stacks(char*& block, std::size_t size) {
  static thread_local unsigned turn = 0;
  by_path(++turn % 64 << 10, 16, block, size);
}

// On a thread of its own, whose heap is as yet unused.
void time_pairs(const char* name, Replace* replace, bool has_one_size = false) {
  std::jthread([=] { std::printf("%s\t%.1f\tns\n", name, churn(replace, has_one_size)); });
}

struct Node {
  virtual ~Node() = default;
  std::array<Node*, 3> links{};
};
Node* first_node;

// A lost block makes the trace go through all of the heap.
void time_trace() {
  std::vector<Node*> nodes(1'000'000);
  for (Node*& node : nodes) node = new Node;
  std::mt19937 random;
  std::ranges::shuffle(nodes, random);
  for (Node* node : nodes) {
    node->links = {std::exchange(first_node, node), nodes[random() % nodes.size()], nullptr};
  }
  nodes = {};
  const cuguard::Checkpoint start;
  std::jthread([] {
    void* block = nullptr;
    cudaMalloc(&block, 8);
  }).join();
  std::printf("a trace through a million blocks\t%.0f\tms\n",
              seconds_of([&] { start.claim_leaks(); }) * 1e3);
  start.expect("leak");
}

}  // namespace

int main() {
  time_pairs("malloc + free, of 64 B", with_malloc, true);
  time_pairs("malloc + free, of mixed sizes", with_malloc);
  time_pairs("new + delete, of mixed sizes", with_new);
  time_pairs("the same, from 64 deep stacks in turn", with_many_stacks);
  time_trace();
}
