// A global object owns a block, and is destroyed after CUDA has shut down.

#include "sample.hpp"

struct Buffer {
  float* data = nullptr;

  void release() {
    if (data != nullptr) cudaFree(data);  // BUG: too late, when it comes from the destructor.
    data = nullptr;
  }
  ~Buffer() { release(); }
};

Buffer lookup_table;

int main(int argc, char** argv) {
  cudaMalloc(&lookup_table.data, 4096);
  if (is_fixed(argc, argv)) lookup_table.release();
}
