#include "sim/state.hpp"

#include <pthread.h>
#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstring>
#include <thread>
#include <utility>

#include "text/strings.hpp"

namespace cuguard::sim {
namespace {

constinit std::atomic<bool> is_initialized = false;
constinit std::atomic<bool> is_forked_child = false;

constinit thread_local bool is_calling_back = false;
constinit SimulatorSettings connection;

State* make_state() {
  auto* state = new State();
  state->device_arena.back(state->drivers_page, kPage);
  for (int device = 0; device < device_count(); ++device) {
    state->primary_contexts.push_back({device});
  }
  state->used_bytes.resize(device_count());
  return state;
}

}  // namespace

extern "C" void cuguard_connect_simulator(const SimulatorSettings* given) { connection = *given; }

const SimulatorSettings& settings() { return connection; }

void tell(const Shortfall& shortfall) {
  if (connection.listener != nullptr) connection.listener(shortfall);
}

bool is_in_callback() { return is_calling_back; }

int device_count() {
  const char* text = std::getenv("CUGUARD_SIMULATED_DEVICES");
  return static_cast<int>(std::clamp<std::uint64_t>(
      parse_number(text != nullptr ? text : "").value_or(1), 1, kMostDevices));
}

CUresult initialize() {
  if (is_forked_child) return CUDA_ERROR_NOT_INITIALIZED;
  if (!is_initialized.exchange(true)) {
    pthread_atfork(nullptr, nullptr, [] { is_forked_child = true; });
  }
  return CUDA_SUCCESS;
}

// Never destroyed: exit handlers still call CUDA after the main thread's own objects are gone.
ContextStack& context_stack() {
  alignas(ContextStack) thread_local std::array<char, sizeof(ContextStack)> room;
  thread_local auto* stack = new (room.data()) ContextStack();
  return *stack;
}

CUcontext current_context() { return context_stack().empty() ? nullptr : context_stack().back(); }

void call_back(const std::function<void()>& function) {
  CUcontext context = current_context();
  std::thread([&] {
    is_calling_back = true;
    context_stack().push_back(context);
    function();
    context_stack().clear();
  }).join();
}

CUresult refusal_of(Needs needs) {
  if (is_forked_child || (needs != Needs::nothing && !is_initialized)) {
    return CUDA_ERROR_NOT_INITIALIZED;
  }
  return is_calling_back && (needs == Needs::driver || needs == Needs::context)
             ? CUDA_ERROR_NOT_PERMITTED
             : CUDA_SUCCESS;
}

CUresult with(Needs needs, const std::function<CUresult(State&)>& body) {
  if (const CUresult refusal = refusal_of(needs); refusal != CUDA_SUCCESS) return refusal;
  static constinit std::mutex mutex;
  const std::lock_guard lock(mutex);
  static State* state = make_state();
  if (needs >= Needs::context) {
    CUcontext context = current_context();
    if (context == nullptr) return CUDA_ERROR_INVALID_CONTEXT;
    if (!context->is_active) return CUDA_ERROR_CONTEXT_IS_DESTROYED;
    if (context->fault != CUDA_SUCCESS) return context->fault;
  }
  return body(*state);
}

Allocation* State::find(std::uint64_t address) {
  auto entry = allocations.upper_bound(address);
  if (entry == allocations.begin()) return nullptr;
  Allocation& allocation = (--entry)->second;
  return address - allocation.address < allocation.size ? &allocation : nullptr;
}

Arena& State::arena_of(Memory memory) {
  if (memory == Memory::pool || memory == Memory::graph) return pool_arena;
  return memory <= Memory::mapping ? device_arena : host_arena_;
}

std::uint64_t& State::used_by(const Allocation& allocation) {
  return allocation.is_on_device() ? used_bytes[allocation.device] : used_host_bytes_;
}

CUresult State::allocate(std::uint64_t size, Memory memory, CUdeviceptr* address) {
  if (size == 0 || address == nullptr) return CUDA_ERROR_INVALID_VALUE;
  CUcontext context = current_context();
  const bool outlives_context = memory == Memory::pool || memory == Memory::graph ||
                                memory == Memory::variable || memory == Memory::managed_variable;
  Allocation allocation{0, size, memory, outlives_context ? nullptr : context,
                        context != nullptr ? context->device : 0};
  allocation.address = arena_of(memory).allocate(size, used_by(allocation), kDeviceBytes);
  if (allocation.address == 0) return CUDA_ERROR_OUT_OF_MEMORY;
  allocation.id = ++allocations_made_;
  allocations[allocation.address] = allocation;
  return answer(address, allocation.address);
}

void State::free(const Allocation& allocation) {
  if (allocation.memory != Memory::registered && allocation.memory != Memory::mapping) {
    // Devices share an arena, so the last block to leave a page may not be of the device that paid.
    std::uint64_t freed = kDeviceBytes;
    arena_of(allocation.memory).free(allocation.address, allocation.size, freed);
    std::uint64_t& used = used_by(allocation);
    used -= std::min(used, kDeviceBytes - freed);
  }
  if (allocation.pool != nullptr) pool_bytes[allocation.pool] -= allocation.size;
  allocations.erase(std::uint64_t{allocation.address});
}

char* State::bytes_at(std::uint64_t address) {
  for (const Arena* arena : {&device_arena, &pool_arena}) {
    if (arena->contains(address)) return arena->bytes_at(address);
  }
  return reinterpret_cast<char*>(address);
}

void State::fill(std::uint64_t address, std::size_t size, unsigned value,
                 std::size_t element_size) {
  char* bytes = bytes_at(address);
  if (value == 0 && size >= kPage && address % kPage == 0 &&
      bytes != reinterpret_cast<char*>(address) && find(address)->memory != Memory::mapping) {
    // Clearing gigabytes of device memory must not back them.
    const std::size_t whole = size / kPage * kPage;
    madvise(bytes, whole, MADV_DONTNEED);
    std::memset(bytes + whole, 0, size - whole);
  } else if (element_size == 1) {
    std::memset(bytes, static_cast<int>(value), size);
  } else {
    for (std::size_t at = 0; at < size; at += element_size) {
      std::memcpy(bytes + at, &value, element_size);
    }
  }
}

CUresult State::wait() {
  CUctx_st& context = *current_context();
  for (const auto& [text, file] :
       {std::pair(&context.output, stdout), {&context.failed_assertions, stderr}}) {
    if (!text->empty()) std::fwrite(text->data(), 1, text->size(), file);
    text->clear();
  }
  if (context.pending_fault == CUDA_SUCCESS) return CUDA_SUCCESS;
  context.fault = context.pending_fault;
  return fail(context.fault, context.cause_of_fault);
}

void State::reset(CUcontext context) {
  for (auto entry = allocations.begin(); entry != allocations.end();) {
    const Allocation& allocation = (entry++)->second;
    if (allocation.context == context) free(allocation);
  }
  std::vector<const void*> owned;
  for (const auto& [handle, object] : objects_) {
    if (object->context == context) owned.push_back(handle);
  }
  for (const void* handle : owned) destroy<Object>(handle);
  std::fwrite(context->output.data(), 1, context->output.size(), stdout);
  context->heap.close(pool_arena);
  *context = {context->device, context->retains};
}

}  // namespace cuguard::sim
