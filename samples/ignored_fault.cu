// A table of row pointers has one that was never set, and the launch's result is ignored.

#include "sample.hpp"

__global__ void clear_first(float* const* rows) { rows[threadIdx.x][0] = 0; }

int main(int argc, char** argv) {
  float** rows = nullptr;
  float* cells = nullptr;
  cudaMallocManaged(&rows, 4 * sizeof(float*));
  cudaMalloc(&cells, 4 * 256 * sizeof(float));
  std::fill_n(rows, 4, nullptr);
  for (int row = is_fixed(argc, argv) ? 0 : 1; row < 4; ++row) rows[row] = cells + row * 256;
  clear_first<<<1, 4>>>(rows);
  cudaDeviceSynchronize();  // BUG: the first row is null. --kernels all finds the line.
  cudaFree(cells);
  cudaFree(rows);
}
