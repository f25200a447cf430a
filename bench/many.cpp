// Does one thing many times, each at a stack of its own: `many leaks|failures|tests|threads COUNT`.

#include <cuda_runtime_api.h>
#include <sys/resource.h>

#include <barrier>
#include <cstdio>
#include <cuguard/cuguard.hpp>
#include <string>
#include <thread>
#include <vector>

namespace {

void* allocate_on_path(unsigned path, int depth, std::size_t size) {
  void* block = nullptr;
  if (depth == 0) cudaMalloc(&block, size);
  // A suppression has room for twelve frames, and each must tell four ways apart.
  if (depth != 0 && path % 4 == 0) block = allocate_on_path(path / 4, depth - 1, size);
  if (depth != 0 && path % 4 == 1) block = allocate_on_path(path / 4, depth - 1, size);
  if (depth != 0 && path % 4 == 2) block = allocate_on_path(path / 4, depth - 1, size);
  if (depth != 0 && path % 4 == 3) block = allocate_on_path(path / 4, depth - 1, size);
  return block;
}

void* allocate(unsigned path, std::size_t size = 64) { return allocate_on_path(path, 9, size); }

// As the GoogleTest listener does.
void run_leaking_test(unsigned test) {
  const cuguard::Checkpoint start;
  for (unsigned other = 1; other < 10; ++other) cudaFree(allocate(10 * test + other));
  allocate(10 * test);
  start.claim_leaks();
  if (start.errors().size() != 1) std::abort();
}

// Prints the most memory that was resident, in KiB.
void run_threads(unsigned count) {
  std::barrier all_done(count);
  {
    std::vector<std::jthread> threads;
    for (unsigned thread = 0; thread < count; ++thread) {
      threads.emplace_back([&] {
        for (unsigned path = 0; path < 10; ++path) cudaFree(allocate(path));
        all_done.arrive_and_wait();
      });
    }
  }
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  std::printf("%ld\n", usage.ru_maxrss);
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  const std::string work = argv[1];
  const auto count = static_cast<unsigned>(std::stoul(argv[2]));
  if (work == "threads") run_threads(count);
  for (unsigned i = 0; i < count; ++i) {
    if (work == "tests") run_leaking_test(i);
    if (work == "leaks" || work == "failures") allocate(i);
    if (work == "failures") allocate(i, std::size_t{1} << 45);
  }
}
