// The state of the simulated driver.
//
// The driver's functions never call each other by their public names, which cuguard's hooks would
// see. The runtime's functions call the driver by nothing else, as a real runtime does.
#pragma once

#include <cuda.h>

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <unordered_map>
#include <vector>

#include "device_code/layouts.hpp"
#include "sim/address.hpp"
#include "sim/arena.hpp"

struct CUctx_st {
  int device = 0;
  int retains = 0;
  bool is_active = false;
  CUresult fault = CUDA_SUCCESS;  // Every call gives it from then on.
};

namespace cuguard::sim {

inline constexpr std::uint64_t kDeviceBytes = std::uint64_t{80} << 30;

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
  std::uint64_t address = 0;
  std::uint64_t size = 0;
  Memory memory = Memory::device;
  CUcontext context = nullptr;
  int device = 0;

  [[nodiscard]] bool is_on_device() const { return memory <= Memory::mapping; }
  [[nodiscard]] bool is_managed() const {
    return memory == Memory::managed || memory == Memory::managed_variable;
  }
};

// Anything that a handle stands for. The handle is its address.
struct Object {
  virtual ~Object() = default;
  CUcontext context = nullptr;  // Null if it outlives every context.
};

struct Kernel : Object {
  std::string name;
  std::vector<device_code::Parameter> parameters;
  CUmodule module = nullptr;
};

struct Node {
  CUgraphNodeType type = CU_GRAPH_NODE_TYPE_EMPTY;
  std::function<void()> run = {};
  CUDA_KERNEL_NODE_PARAMS kernel = {};
  std::vector<std::string> arguments = {};
  std::vector<void*> argument_pointers = {};
  CUDA_MEMCPY3D copy = {};
  CUDA_MEMSET_NODE_PARAMS set = {};
  CUdeviceptr block = 0;  // That it allocates or frees.
};

struct Stream;

struct Graph : Object {
  std::vector<const Stream*> capturing;  // The streams whose work it is recording.
  std::vector<std::shared_ptr<Node>> nodes;
};

struct Stream : Object {
  Graph* capture = nullptr;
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
    return object != nullptr && objects_.erase(object) != 0 ? CUDA_SUCCESS
                                                            : CUDA_ERROR_INVALID_HANDLE;
  }

  // Every default stream of a thread is the same one.
  Stream* stream(CUstream handle);

  // Runs the node, or adds it to the stream's capture.
  CUresult enqueue(CUstream handle, Node node);

  // Ends the capture that the stream is in, and returns its graph.
  Graph* end_capture(const Stream& stream);

  // Ends everything that belongs to the context.
  void reset(CUcontext context);

  std::vector<CUctx_st> primary_contexts;
  std::vector<std::uint64_t> used_bytes;  // By device.
  std::map<std::uint64_t, Allocation> allocations;
  std::map<std::uint64_t, std::uint64_t> reservations;
  Arena device_arena{true};
  int captures = 0;

 private:
  Arena& arena_of(Memory memory);
  std::uint64_t& used_by(const Allocation& allocation);

  Arena pool_arena_{true};
  Arena host_arena_{false};
  std::uint64_t used_host_bytes_ = 0;
  std::unordered_map<const void*, std::unique_ptr<Object>> objects_;
};

int device_count();
CUresult initialize();
std::vector<CUcontext>& context_stack();
CUcontext current_context();

// Gives the listener of cuLogsRegisterCallback the reason, and returns the status.
CUresult fail(CUresult status, std::string reason);

// As the driver does: on a thread of its own, where calls that need a context are not permitted.
void call_back(const std::function<void()>& function);

enum class Needs { nothing, driver, context };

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

// The nodes for the three kinds of work. They return the error that the work would give.
CUresult make_copy_node(State& state, const CUDA_MEMCPY3D& copy, Node& node);
CUresult make_memset_node(State& state, const CUDA_MEMSET_NODE_PARAMS& set, Node& node);
CUresult make_kernel_node(State& state, const CUDA_KERNEL_NODE_PARAMS& launch, Node& node);

}  // namespace cuguard::sim
