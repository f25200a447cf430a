// A pointer is advanced through its block, and then freed.

#include "sample.hpp"

int main(int argc, char** argv) {
  float* rows = nullptr;
  cudaMalloc(&rows, size_t{4} * 256 * sizeof(float));
  float* row = rows;
  for (int i = 0; i < 3; ++i, row += 256) cudaMemset(row, i, 256 * sizeof(float));
  if (!is_fixed(argc, argv)) cudaFree(row);  // BUG: it is not what cudaMalloc returned.
  cudaFree(rows);
}
