// PyTorch's caching allocator.
//
// It tells its profiler of every tensor, with the rounded size. The size that was asked for is seen
// by standing in for the allocator's `allocate`, and is believed only if the two agree.

#include <utility>

#include "arch/results.hpp"
#include "elf/dynamic.hpp"
#include "frameworks/frameworks.hpp"
#include "intercept/imports.hpp"

namespace cuguard::preload {
namespace pytorch {
namespace {

// c10::reportMemoryUsageToProfiler(void*, int64_t, size_t, size_t, c10::Device)
constexpr const char* kReport = "_ZN3c1027reportMemoryUsageToProfilerEPvlmmNS_6DeviceE";
using Report = void(std::uint64_t, std::int64_t, std::size_t, std::size_t, std::uint16_t);

// c10::cuda::CUDACachingAllocator::allocator, a c10::Allocator. The first of its virtual functions
// after the destructors is allocate(size_t), whose result starts with the address.
constexpr std::string_view kAllocator = "_ZN3c104cuda20CUDACachingAllocator9allocatorE";
constexpr std::size_t kAllocateSlot = 2;
using Allocate = arch::ReturnsInMemory<std::uint64_t, void*, std::size_t>;
struct Allocator {
  Allocate** functions;
};

constinit Report* real_report = nullptr;
constinit Allocate* real_allocate = nullptr;

// One call of `allocate`, which throws if memory has run out.
struct Request {
  static inline constinit thread_local Request* current = nullptr;

  Request() = default;
  Request(const Request&) = delete;
  Request& operator=(const Request&) = delete;
  ~Request() { current = outer; }

  Request* const outer = std::exchange(current, this);
  Range granted;
};

[[gnu::noinline]] void report(std::uint64_t address, std::int64_t bytes, std::size_t allocated,
                              std::size_t reserved, std::uint16_t device) {
  const auto size = static_cast<std::uint64_t>(bytes);
  if (bytes < 0) {
    kPyTorch.tell(CUGUARD_RETURN_SLOT, events::TensorFreed{address});
  } else if (Request::current != nullptr && Request::current->granted.size == 0) {
    Request::current->granted = {address, size};
  } else if (size != 0) {
    kPyTorch.tell(CUGUARD_RETURN_SLOT, events::TensorMade{address, size, size});
  }
  real_report(address, bytes, allocated, reserved, device);
}

[[gnu::noinline]] std::uint64_t* allocate(std::uint64_t* result, void* allocator,
                                          std::size_t size) {
  Request request;
  std::uint64_t* const returned = real_allocate(result, allocator, size);
  if (const auto [address, room] = request.granted; room != 0) {
    const bool agrees = returned == result && *result == address && size != 0 && size <= room;
    kPyTorch.tell(CUGUARD_RETURN_SLOT, events::TensorMade{address, agrees ? size : room, room});
  } else if (returned == result && size != 0) {
    kPyTorch.tell(CUGUARD_RETURN_SLOT, events::TensorIsBlock{*result});
  }
  return returned;
}

// A program that is linked with the library may have the variable in itself.
Allocator* const* find_allocator(const elf::Dynamic& dynamic) {
  const void* variable = dynamic.find(kAllocator);
  dynamic.for_each_reference([&](const elf::Reference& reference) {
    if (reference.name == kAllocator) variable = reinterpret_cast<void*>(*reference.place);
  });
  return static_cast<Allocator* const*>(variable);
}

bool attach(const elf::Module& module) {
  if (real_report == nullptr) {
    real_report =
        reinterpret_cast<Report*>(divert_import(module, kReport, reinterpret_cast<void*>(report)));
    if (real_report == nullptr) return true;
    kPyTorch.note(PoolView::rounded_tensors);
  }
  const elf::Dynamic dynamic(module);
  Allocator* const* allocator = find_allocator(dynamic);
  if (allocator == nullptr) return true;
  // A constructor chooses it.
  if (*allocator == nullptr) return false;
  Allocate** slot = (*allocator)->functions + kAllocateSlot;
  Allocate* const replacement = allocate;
  real_allocate = *slot;
  dynamic.write(static_cast<void*>(slot), static_cast<const void*>(&replacement),
                sizeof replacement);
  if (*slot == replacement) kPyTorch.note(PoolView::tensors);
  return true;
}

}  // namespace
}  // namespace pytorch

constinit const Framework kPyTorch{"PyTorch", "*/libc10_cuda.so", pytorch::attach};

}  // namespace cuguard::preload
