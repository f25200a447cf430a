// A pool tells cuguard about its pieces, so that they are checked like blocks of their own.

#include <cuguard/cuguard.h>

#include <vector>

#include "sample.hpp"

class Pool {
 public:
  static constexpr size_t kSlotBytes = 1024;

  explicit Pool(size_t slots) {
    cudaMalloc(&arena_, slots * kSlotBytes);
    cuguard_name(arena_, "pool arena");
    for (size_t slot = 0; slot < slots; ++slot) free_.push_back(arena_ + slot * kSlotBytes);
  }
  Pool(const Pool&) = delete;
  Pool& operator=(const Pool&) = delete;
  ~Pool() { cudaFree(arena_); }

  void* take(size_t bytes) {
    char* slot = free_.back();
    free_.pop_back();
    cuguard_pool_alloc(slot, bytes);
    return slot;
  }

  void give_back(void* slot) {
    cuguard_pool_free(slot);
    free_.push_back(static_cast<char*>(slot));
  }

 private:
  char* arena_ = nullptr;
  std::vector<char*> free_;
};

int main(int argc, char** argv) {
  const bool fixed = is_fixed(argc, argv);
  Pool pool(16);
  void* scratch = pool.take(400);
  if (!fixed) pool.give_back(scratch);
  cudaMemset(scratch, 0, 400);  // BUG: the pool has it back, though CUDA sees nothing wrong.
  if (fixed) pool.give_back(scratch);
}
