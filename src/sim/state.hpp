// The state of the simulated driver.
//
// The driver's functions never call each other by their public names, which cuguard's hooks would
// see. The runtime's functions do, as a real runtime's, for all that the hooks are to see.
#pragma once

#include <array>
#include <boost/container/small_vector.hpp>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "model/simulation.hpp"
#include "sim/address.hpp"
#include "sim/arena.hpp"
#include "sim/heap.hpp"
#include "toolkit/driver.hpp"

struct CUctx_st {
  int device = 0;
  int retains = 0;
  bool is_active = false;
  CUresult fault = CUDA_SUCCESS;  // Every call gives it from then on.

  // What the program learns only when it next waits for the device.
  CUresult pending_fault = CUDA_SUCCESS;
  std::string cause_of_fault = {};
  std::string output = {};
  std::string failed_assertions = {};

  unsigned flags = CU_CTX_MAP_HOST;
  CUfunc_cache cache = CU_FUNC_CACHE_PREFER_NONE;
  CUsharedconfig banks = CU_SHARED_MEM_CONFIG_FOUR_BYTE_BANK_SIZE;
  std::array<std::size_t, CU_LIMIT_PERSISTING_L2_CACHE_SIZE + 1> limits = {
      1024, 8'650'752, 8 << 20, 0, 2048, 64, 11'796'480};
  cuguard::sim::Heap heap = {};
};

namespace cuguard::sim {

inline constexpr std::uint64_t kDeviceBytes = std::uint64_t{80} << 30;
inline constexpr int kMostDevices = 16;

enum class Memory {
  device,
  imported,
  pool,
  graph,
  variable,
  mapping,
  managed,
  managed_variable,
  pinned,
  registered
};

struct Allocation {
  // About managed memory. What is said of a part counts for the whole.
  struct Advice {
    bool is_read_mostly = false;
    int preferred = CU_DEVICE_INVALID;
    int prefetched = CU_DEVICE_INVALID;
    std::set<int> users = {};
  };

  std::uint64_t address = 0;
  std::uint64_t size = 0;
  Memory memory = Memory::device;
  CUcontext context = nullptr;
  int device = 0;
  unsigned flags = 0;
  CUmemoryPool pool = nullptr;
  std::uint64_t id = 0;
  Advice advice = {};

  [[nodiscard]] bool is_on_device() const { return memory <= Memory::mapping; }
  [[nodiscard]] bool is_managed() const {
    return memory == Memory::managed || memory == Memory::managed_variable;
  }
};

// Anything that a handle stands for. The handle is its address.
struct Object {
  virtual ~Object() = default;
  // It is about to be destroyed.
  virtual void release(class State& /*state*/) {}

  CUcontext context = nullptr;  // Null if it outlives every context.
};

struct Array : Object {
  CUDA_ARRAY3D_DESCRIPTOR descriptor{};
  std::size_t row_bytes = 0;
  std::size_t rows = 0;
  std::vector<char> bytes;
};

class State {
 public:
  // Null if the address is in no allocation.
  Allocation* find(std::uint64_t address);
  CUresult allocate(std::uint64_t size, Memory memory, CUdeviceptr* address);
  void free(const Allocation& allocation);

  // Where the CPU finds the bytes of any address.
  char* bytes_at(std::uint64_t address);

  void fill(std::uint64_t address, std::size_t size, unsigned value, std::size_t element_size);

  template <class T, class Handle>
  T& create(Handle* handle, CUcontext context) {
    auto object = std::make_unique<T>();
    T& made = *object;
    made.context = context;
    *handle = reinterpret_cast<Handle>(&made);
    objects_[&made] = std::move(object);
    return made;
  }

  // Null for a handle that is destroyed, or of another type.
  template <class T, class Handle>
  T* get(Handle handle) {
    const auto found = objects_.find(reinterpret_cast<const void*>(handle));
    return found != objects_.end() ? dynamic_cast<T*>(found->second.get()) : nullptr;
  }

  template <class T, class Handle>
  CUresult destroy(Handle handle) {
    T* object = get<T>(handle);
    if (object == nullptr) return CUDA_ERROR_INVALID_HANDLE;
    object->release(*this);
    objects_.erase(object);
    return CUDA_SUCCESS;
  }

  // The program waits for the device, and gets what its kernels have printed and done wrong.
  static CUresult wait();

  // Ends everything that belongs to the context.
  void reset(CUcontext context);

  std::vector<CUctx_st> primary_contexts;
  std::vector<std::uint64_t> used_bytes;  // By device.
  std::map<CUmemoryPool, std::uint64_t> pool_bytes;
  std::map<std::uint64_t, Allocation> allocations;
  std::map<std::uint64_t, std::uint64_t> reservations;
  std::map<const Object*, CUcontext> capturing;  // The streams that are, and in which context.
  std::set<std::string> names;  // As on hardware, kernels of one name give the same pointer to it.
  Arena device_arena{true};
  Arena pool_arena{true};
  // Hardware has the driver's own memory in front of the first block, so an underrun does not
  // fault.
  const std::uint64_t drivers_page = device_arena.reserve(kPage, 0);

 private:
  Arena& arena_of(Memory memory);
  std::uint64_t& used_by(const Allocation& allocation);

  Arena host_arena_{false};
  std::uint64_t used_host_bytes_ = 0;
  std::uint64_t allocations_made_ = 0;
  std::unordered_map<const void*, std::unique_ptr<Object>> objects_;
};

const SimulatorSettings& settings();
void tell(const Shortfall& shortfall);

int device_count();
CUresult initialize();
// A thread that ends leaves nothing on the heap, where LeakSanitizer would find it.
using ContextStack = boost::container::small_vector<CUcontext, 16>;
ContextStack& context_stack();
CUcontext current_context();

// Gives the listener of cuLogsRegisterCallback the reason, and returns the status.
CUresult fail(CUresult status, std::string reason);

// As the driver does: on a thread of its own, where few calls are permitted.
void call_back(const std::function<void()>& function);

bool is_in_callback();

// `handle` is the context of a stream or an event, which even a callback can reach.
enum class Needs { nothing, driver, context, handle };

// Why the driver would not take such a call from this thread. It takes no lock.
CUresult refusal_of(Needs needs);

// Runs `body` on the locked state, if the driver and the thread's context are fit for it.
CUresult with(Needs needs, const std::function<CUresult(State&)>& body);
inline CUresult with_context(const std::function<CUresult(State&)>& body) {
  return with(Needs::context, body);
}

template <class T, class Value>
CUresult answer(T* result, Value value) {
  if (result == nullptr) return CUDA_ERROR_INVALID_VALUE;
  *result = static_cast<T>(value);
  return CUDA_SUCCESS;
}

// Runs `body` on the object behind a handle.
template <class T, class Handle, class Body>
CUresult with_object(Handle handle, Body body, CUresult otherwise = CUDA_ERROR_INVALID_VALUE) {
  return with(Needs::driver, [&](State& state) {
    T* object = state.get<T>(handle);
    return object != nullptr ? body(state, *object) : otherwise;
  });
}

template <class T, class Handle>
CUresult destroy_object(Needs needs, Handle handle) {
  return with(needs, [&](State& state) { return state.destroy<T>(handle); });
}

inline CUresult with_device(CUdevice device, const std::function<CUresult(State&)>& body) {
  return with(Needs::driver, [&](State& state) {
    return device >= 0 && device < device_count() ? body(state) : CUDA_ERROR_INVALID_DEVICE;
  });
}

inline CUresult with_allocation(CUdeviceptr address,
                                const std::function<CUresult(Allocation&)>& body) {
  return with(Needs::driver, [&](State& state) {
    Allocation* allocation = state.find(address);
    return allocation != nullptr ? body(*allocation) : CUDA_ERROR_INVALID_VALUE;
  });
}

// For a call that has no effect here, such as a hint.
inline CUresult accept() {
  return with_context([](State&) { return CUDA_SUCCESS; });
}

}  // namespace cuguard::sim
