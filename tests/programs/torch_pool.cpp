// A stand-in for PyTorch's caching allocator, with the names and the calls that cuguard relies on.
// With PROFILER it is the library that the allocator reports to. SIZE is a type in that report.

#include <cuda_runtime_api.h>

#include <cstdint>
#include <map>
#include <new>

namespace c10 {

struct Device {
  std::int8_t type = 1;
  std::int8_t index = 0;
};

// NOLINTNEXTLINE(readability-identifier-naming): the name is PyTorch's.
void reportMemoryUsageToProfiler(void* address, std::int64_t bytes, SIZE allocated, SIZE reserved,
                                 Device device);

}  // namespace c10

#ifdef PROFILER

namespace {
std::int64_t reported = 0;
}

void c10::reportMemoryUsageToProfiler(void* /*address*/, std::int64_t bytes, SIZE /*allocated*/,
                                      SIZE /*reserved*/, Device /*device*/) {
  reported += bytes;
}

extern "C" std::int64_t profiled_bytes() { return reported; }

#else

namespace c10::cuda::CUDACachingAllocator {  // NOLINT(*-naming)

struct DataPtr {
  void* data;
  void* context;
  void (*deleter)(void*);
};

class Allocator {
 public:
  virtual ~Allocator() = default;

  // The first gap that is large enough, in one segment.
  virtual DataPtr allocate(std::size_t size) {
    constexpr std::size_t kSegment = std::size_t{512} << 20;
    const std::size_t room = (size + 511) / 512 * 512;
    void* beyond = nullptr;
    // The real one frees its cache before it tries again.
    if (room > kSegment && cudaMalloc(&beyond, room) != cudaSuccess &&
        cudaMalloc(&beyond, room + 1) != cudaSuccess) {
      throw std::bad_alloc();
    }
    if (segment_ == nullptr) cudaMalloc(&segment_, kSegment);
    char* address = static_cast<char*>(segment_);
    for (const auto& [start, taken] : taken_) {
      if (address + room > start) address = start + taken;
    }
    taken_[address] = room;
    reportMemoryUsageToProfiler(address, static_cast<std::int64_t>(room), 0, 0, {});
    return {address, address, nullptr};
  }

  void release(char* address) {
    const auto room = static_cast<std::int64_t>(taken_.extract(address).mapped());
    reportMemoryUsageToProfiler(address, -room, 0, 0, {});
  }

 private:
  void* segment_ = nullptr;
  std::map<char*, std::size_t> taken_;
};

Allocator* ALLOCATOR = new Allocator();

extern "C" void* make_tensor(std::size_t size) {
  try {
    return ALLOCATOR->allocate(size).data;
  } catch (const std::bad_alloc&) {
    return nullptr;
  }
}

extern "C" void drop_tensor(char* address) { ALLOCATOR->release(address); }

}  // namespace c10::cuda::CUDACachingAllocator

#endif
