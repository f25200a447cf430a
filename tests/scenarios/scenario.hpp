// Small CUDA programs with known findings: `scenarios NAME` runs one.
//
// A line that ends in `// => KIND` must get that finding, and nothing else may be an error or a
// warning. `bytes=N` and `count=N` may follow. `// => made`, `// => released` and `// => raced` must be in some
// finding's allocated_at, freed_at and raced_with. A line that ends in `// inside` must be in the kernel_stack of
// each finding below it, up to the next such line. `// options: ...` may follow a scenario's name.
// tests/system/scenarios_test.cpp reads the marks.
#pragma once

#include <cuda.h>
#include <cuda_runtime.h>

#include <cstddef>

#include "cuda_12.hpp"

bool add_scenario(const char* name, void (*body)());
[[noreturn]] void fail_check(const char* file, int line);

#define SCENARIO(name)                                                            \
  static void name();                                                             \
  [[maybe_unused]] static const bool name##_is_added = add_scenario(#name, name); \
  static void name()

// For those whose kernels must run, on a GPU or emulated.
#define KERNEL_SCENARIO(name) SCENARIO(name)
// For those that run on one kind of device only.
#define GPU_SCENARIO(name) SCENARIO(name)
#define SIMULATED_SCENARIO(name) SCENARIO(name)

// What must be true of the program, as it would be without cuguard.
#define CHECK(condition) ((condition) ? void() : fail_check(__FILE__, __LINE__))

// For a scenario that this machine cannot run.
[[noreturn]] void skip();

// That of the GPU, such as 90.
int architecture();

// Gives the simulated device the effect of the kernel that was just launched to write there.
void simulate_write(void* address, std::size_t bytes);

inline CUdeviceptr address_of(const void* pointer) { return reinterpret_cast<CUdeviceptr>(pointer); }

inline char* allocate(std::size_t bytes) {
  char* block = nullptr;
  CHECK(cudaMalloc(&block, bytes) == cudaSuccess);
  return block;
}

// A block that is zero, and is freed with its scope.
template <class T>
class Array {
 public:
  explicit Array(std::size_t count) : data_(reinterpret_cast<T*>(allocate(count * sizeof(T)))) {
    CHECK(cudaMemset(data_, 0, count * sizeof(T)) == cudaSuccess && cudaDeviceSynchronize() == cudaSuccess);
  }
  Array(const Array&) = delete;
  Array& operator=(const Array&) = delete;
  ~Array() { cudaFree(data_); }

  operator T*() const { return data_; }

  T at(std::size_t index) const {
    T value{};
    CHECK(cudaMemcpy(&value, data_ + index, sizeof value, cudaMemcpyDeviceToHost) == cudaSuccess);
    return value;
  }
  void set(std::size_t index, const T& value) const { cudaMemcpy(data_ + index, &value, sizeof value, cudaMemcpyHostToDevice); }

 private:
  T* data_;
};

// Unless it is given other flags, it is not ordered with the default stream.
class Stream {
 public:
  explicit Stream(unsigned flags = cudaStreamNonBlocking) { CHECK(cudaStreamCreateWithFlags(&handle_, flags) == cudaSuccess); }
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;
  ~Stream() { cudaStreamDestroy(handle_); }

  operator cudaStream_t() const { return handle_; }

 private:
  cudaStream_t handle_ = nullptr;
};

[[maybe_unused]] static __global__ void write_bytes(char* out, int count) {
  // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): some scenarios are to fault.
  if (static_cast<int>(threadIdx.x) < count) out[threadIdx.x] = 1;
}
