// An index is taken from a table in which -1 means "none", and the launch's result is ignored.

#include <cstdint>

#include "sample.hpp"

constexpr std::int64_t kNoRow = -1;
constexpr std::uint64_t kRowBytes = 4096;

__global__ void mark(char* table, std::int64_t row, bool checks_row) {
  if (!checks_row || row != kNoRow) table[static_cast<std::uint32_t>(row) * kRowBytes] = 1;
}

int main(int argc, char** argv) {
  char* table = nullptr;
  cudaMalloc(&table, 16 * kRowBytes);
  mark<<<1, 1>>>(table, kNoRow, is_fixed(argc, argv));
  cudaDeviceSynchronize();  // BUG: the kernel has written far outside the table.
  cudaFree(table);
}
