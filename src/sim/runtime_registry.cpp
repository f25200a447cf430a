// The simulated runtime: the kernels and variables that nvcc's code registers.

#include <map>

#include "sim/code.hpp"
#include "sim/runtime.hpp"

using namespace cuguard::sim;

namespace {

struct Binary {
  const void* image;
  std::map<int, CUmodule> modules = {};             // By device.
  std::map<std::string, CUdeviceptr> managed = {};  // All devices share these.
  bool is_managed_set = false;
  bool is_of_cuda_11 = false;
};

struct Entry {
  Binary* binary = nullptr;
  const char* name = nullptr;
  std::size_t size = 0;     // Of a variable.
  CUdeviceptr address = 0;  // Of a variable that no module places.
  std::map<int, CUfunction> functions = {};
};

struct Registry {
  std::mutex mutex;
  std::vector<Binary*> binaries;
  std::map<const void*, Entry> kernels;  // By the address of the host's function or variable.
  std::map<const void*, Entry> variables;
};

Registry& registry() {
  static auto* instance = new Registry();
  return *instance;
}

CUmodule module_of(Binary& binary) {
  CUmodule& handle = binary.modules[current_context()->device];
  const auto load = binary.is_of_cuda_11 ? load_unseen : cuModuleLoadData;
  if (handle != nullptr || load(&handle, binary.image) != CUDA_SUCCESS) return handle;
  with_object<Module>(handle, [&](State& state, Module& module) {
    for (const auto& [name, address] : binary.managed) module.adopt(name, address);
    for (const auto& [name, address] : binary.managed) {
      // Asking for one gives it its first value, which only the first module may do.
      char* bytes = state.bytes_at(address);
      const std::string before(bytes, binary.is_managed_set ? state.find(address)->size : 0);
      module.variable(state, name);
      before.copy(bytes, before.size());
    }
    binary.is_managed_set = true;
    return CUDA_SUCCESS;
  });
  return handle;
}

}  // namespace

CUfunction cuguard::sim::find_kernel(const void* function) {
  const std::lock_guard lock(registry().mutex);
  const auto found = registry().kernels.find(function);
  if (found == registry().kernels.end()) {
    // It may be the handle of a library's kernel.
    auto* const handle = static_cast<CUfunction>(const_cast<void*>(function));
    const char* name = nullptr;
    return cuFuncGetName(&name, handle) == CUDA_SUCCESS ? handle : nullptr;
  }
  Entry& entry = found->second;
  CUfunction& known = entry.functions[current_context()->device];
  if (known == nullptr) cuModuleGetFunction(&known, module_of(*entry.binary), entry.name);
  return known;
}

const void* cuguard::sim::host_function_of(CUfunction kernel) {
  const std::lock_guard lock(registry().mutex);
  for (const auto& [host_function, entry] : registry().kernels) {
    for (const auto& [device, function] : entry.functions) {
      if (function == kernel) return host_function;
    }
  }
  return kernel;
}

CUdeviceptr cuguard::sim::find_variable(const void* symbol, std::size_t& size) {
  const std::lock_guard lock(registry().mutex);
  const auto found = registry().variables.find(symbol);
  if (found == registry().variables.end()) return 0;
  Entry& entry = found->second;
  size = entry.size;
  CUmodule handle = module_of(*entry.binary);
  CUdeviceptr address = 0;
  with(Needs::driver, [&](State& state) {
    if (auto* module = state.get<Module>(handle)) {
      address = module->variable(state, entry.name).address;
    }
    if (address == 0 && entry.address == 0) {
      state.allocate(entry.size, Memory::variable, &entry.address);
    }
    return CUDA_SUCCESS;
  });
  return address != 0 ? address : entry.address;
}

void cuguard::sim::unload_modules(int device) {
  const std::lock_guard lock(registry().mutex);
  for (auto& [host_function, entry] : registry().kernels) entry.functions.erase(device);
  for (Binary* binary : registry().binaries) {
    if (const auto loaded = binary->modules.extract(device)) cuModuleUnload(loaded.mapped());
  }
}

extern "C" {

void* __cudaRegisterFatBinary(const void* image) {
  const std::lock_guard lock(registry().mutex);
  return registry().binaries.emplace_back(new Binary{image});
}

void __cudaRegisterFatBinaryEnd(void* /*binary*/) {}

// No lock: this runs at exit, also in a child that was forked while another thread held it.
void __cudaUnregisterFatBinary(void* /*binary*/) {}

// Before the host first touches a managed variable.
char __cudaInitModule(void* binary) {
  if (settings().emulates && enter_runtime() == CUDA_SUCCESS) {
    const std::lock_guard lock(registry().mutex);
    module_of(*static_cast<Binary*>(binary));
  }
  return 1;
}

void __cudaRegisterFunction(void* binary, const void* host_function, char* /*device_function*/,
                            const char* name) {
  const std::lock_guard lock(registry().mutex);
  registry().kernels[host_function] = {static_cast<Binary*>(binary), name};
}

// See older_releases.cpp.
void __cudaRegisterFunction_cuda11(void* binary, const void* host_function, char* device_function,
                                   const char* name) {
  static_cast<Binary*>(binary)->is_of_cuda_11 = true;
  __cudaRegisterFunction(binary, host_function, device_function, name);
}

void __cudaRegisterVar(void* binary, const void* host_variable, char* /*device_address*/,
                       const char* name, int /*is_extern*/, size_t size) {
  const std::lock_guard lock(registry().mutex);
  registry().variables[host_variable] = {static_cast<Binary*>(binary), name, size};
}

void __cudaRegisterManagedVar(void* handle, void** pointer, char* /*device_address*/,
                              const char* name, int /*is_extern*/, size_t size) {
  auto* binary = static_cast<Binary*>(handle);
  const std::lock_guard lock(registry().mutex);
  // Each unit that declares it registers it.
  CUdeviceptr& address = binary->managed[name];
  if (address == 0) {
    with(Needs::nothing,
         [&](State& state) { return state.allocate(size, Memory::managed_variable, &address); });
  }
  *result_at(pointer) = address;
  registry().variables[*pointer] = {binary, name, size, address};
}

}  // extern "C"
