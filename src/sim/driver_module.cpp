// The simulated driver: modules and libraries.

#include "device_code/fat_binary.hpp"
#include "os/files.hpp"
#include "sim/code.hpp"
#include "sim/runtime.hpp"

using namespace cuguard::sim;

namespace {

template <class Handle>
CUresult load(Handle* handle, const void* image, std::string_view bytes) {
  return with(Needs::driver, [&](State& state) {
    auto& module = state.create<Module>(handle, nullptr);
    module.is_library = std::is_same_v<Handle, CUlibrary>;
    module.load(image, bytes);
    return CUDA_SUCCESS;
  });
}

template <class Handle>
CUresult load(Handle* handle, const void* image) {
  if (handle == nullptr || image == nullptr) return CUDA_ERROR_INVALID_VALUE;
  return load(handle, image, cuguard::device_code::image_at(image));
}

template <class Handle>
CUresult load_file(Handle* handle, const char* path) {
  const auto image = cuguard::read_file(path);
  return image ? load(handle, image->c_str(), *image) : CUDA_ERROR_FILE_NOT_FOUND;
}

CUresult with_module(const void* handle, const std::function<CUresult(State&, Module&)>& body) {
  return with_object<Module>(handle, body, CUDA_ERROR_INVALID_HANDLE);
}

CUresult find_function(CUfunction* function, const void* handle, const char* name) {
  return with_module(handle, [&](State& state, Module& module) {
    CUfunction found = module.function(state, name);
    return found != nullptr ? answer(function, found) : CUDA_ERROR_NOT_FOUND;
  });
}

CUresult find_global(CUdeviceptr* address, std::size_t* size, const void* handle,
                     const char* name) {
  return with_module(handle, [&](State& state, Module& module) {
    const Module::Variable found = module.variable(state, name);
    if (found.address == 0) return CUDA_ERROR_NOT_FOUND;
    answer(address, found.address);
    answer(size, found.size);
    return CUDA_SUCCESS;
  });
}

CUresult count_kernels(unsigned* count, const void* handle) {
  return with_module(
      handle, [&](State&, Module& module) { return answer(count, module.layouts.kernels.size()); });
}

CUresult list_kernels(CUfunction* functions, unsigned room, const void* handle) {
  return with_module(handle, [&](State& state, Module& module) {
    for (const auto& [name, layout] : module.layouts.kernels) {
      if (room-- == 0) break;
      *functions++ = module.function(state, name);
    }
    return CUDA_SUCCESS;
  });
}

}  // namespace

CUresult cuguard::sim::load_unseen(CUmodule* module, const void* image) {
  return load(module, image);
}

CUresult cuModuleLoad(CUmodule* module, const char* path) { return load_file(module, path); }
CUresult cuModuleLoadData(CUmodule* module, const void* image) { return load(module, image); }
CUresult cuModuleLoadFatBinary(CUmodule* module, const void* image) { return load(module, image); }
CUresult cuModuleLoadDataEx(CUmodule* module, const void* image, unsigned /*count*/,
                            CUjit_option* /*options*/, void** /*values*/) {
  return load(module, image);
}
CUresult cuModuleUnload(CUmodule module) { return destroy_object<Module>(Needs::driver, module); }
CUresult cuModuleGetLoadingMode(CUmoduleLoadingMode* mode) {
  return answer(mode, CU_MODULE_LAZY_LOADING);
}

CUresult cuModuleGetFunction(CUfunction* function, CUmodule module, const char* name) {
  return find_function(function, module, name);
}
CUresult cuModuleGetGlobal(CUdeviceptr* address, size_t* size, CUmodule module, const char* name) {
  return find_global(address, size, module, name);
}
CUresult cuModuleGetFunctionCount(unsigned* count, CUmodule module) {
  return count_kernels(count, module);
}
CUresult cuModuleEnumerateFunctions(CUfunction* functions, unsigned room, CUmodule module) {
  return list_kernels(functions, room, module);
}

CUresult cuLibraryLoadData(CUlibrary* library, const void* image, CUjit_option*, void**, unsigned,
                           CUlibraryOption*, void**, unsigned) {
  return load(library, image);
}
CUresult cuLibraryLoadFromFile(CUlibrary* library, const char* path, CUjit_option*, void**,
                               unsigned, CUlibraryOption*, void**, unsigned) {
  return load_file(library, path);
}
CUresult cuLibraryUnload(CUlibrary library) {
  return destroy_object<Module>(Needs::driver, library);
}

CUresult cuLibraryGetModule(CUmodule* module, CUlibrary library) {
  return with_module(library, [&](State&, Module&) {
    return answer(module, reinterpret_cast<CUmodule>(library));
  });
}
CUresult cuLibraryGetKernel(CUkernel* kernel, CUlibrary library, const char* name) {
  return find_function(reinterpret_cast<CUfunction*>(kernel), library, name);
}
CUresult cuLibraryGetGlobal(CUdeviceptr* address, size_t* size, CUlibrary library,
                            const char* name) {
  return find_global(address, size, library, name);
}
CUresult cuLibraryGetManaged(CUdeviceptr* address, size_t* size, CUlibrary library,
                             const char* name) {
  return find_global(address, size, library, name);
}
CUresult cuLibraryGetKernelCount(unsigned* count, CUlibrary library) {
  return count_kernels(count, library);
}
CUresult cuLibraryEnumerateKernels(CUkernel* kernels, unsigned room, CUlibrary library) {
  return list_kernels(reinterpret_cast<CUfunction*>(kernels), room, library);
}
