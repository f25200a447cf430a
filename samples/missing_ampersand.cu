// The cast that old code puts on cudaMalloc's argument hides a missing &.

#include "sample.hpp"

int main(int argc, char** argv) {
  float* values = nullptr;
  void* result = is_fixed(argc, argv) ? static_cast<void*>(&values) : values;
  cudaMalloc(static_cast<void**>(result), 4096);  // BUG: it needs the pointer's address.
  cudaFree(values);
}
