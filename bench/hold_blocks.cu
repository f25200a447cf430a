// usage: hold_blocks COUNT
// Allocates that many small blocks and frees them in random order. Prints the seconds that took,
// and by how many bytes they made the process grow.

#include <cuda_runtime.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <fstream>
#include <iostream>
#include <random>
#include <string>
#include <vector>

namespace {

long resident_bytes() {
  long pages = 0;
  std::ifstream("/proc/self/statm") >> pages >> pages;
  return pages * sysconf(_SC_PAGESIZE);
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  std::vector<void*> blocks(std::stoul(argv[1]));
  if (cudaFree(nullptr) != cudaSuccess) return 1;
  const long before = resident_bytes();
  const auto start = std::chrono::steady_clock::now();
  for (void*& block : blocks) cudaMalloc(&block, 256);
  const long growth = resident_bytes() - before;
  std::shuffle(blocks.begin(), blocks.end(), std::mt19937(1));
  for (void* block : blocks) cudaFree(block);
  const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
  std::cout << time.count() << ' ' << growth << '\n';
  return cudaGetLastError() == cudaSuccess ? 0 : 1;
}
