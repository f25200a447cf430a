// Each thread takes the difference to the next price, and the last one has none.

#include "sample.hpp"

__global__ void daily_change(const float* prices, int days, float* changes) {
  const int day = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  if (day < days) changes[day] = prices[day + 1] - prices[day];
}

int main(int argc, char** argv) {
  const int days = 365;
  float* prices = nullptr;
  float* changes = nullptr;
  cudaMalloc(&prices, days * sizeof(float));
  cudaMalloc(&changes, days * sizeof(float));
  cudaMemset(prices, 0, days * sizeof(float));
  // BUG: 365 prices have only 364 changes.
  daily_change<<<3, 128>>>(prices, is_fixed(argc, argv) ? days - 1 : days, changes);
  cudaFree(changes);
  cudaFree(prices);
}
