// The simulated driver: modules and launches. A launch is checked, and not executed.

#include "device_code/fat_binary.hpp"
#include "os/files.hpp"
#include "sim/state.hpp"

using namespace cuguard::sim;

namespace {

struct Module : Object {
  cuguard::device_code::Layouts code;
  std::map<std::string, CUfunction> functions;
  std::map<std::string, CUdeviceptr> variables;
};

CUresult load(CUmodule* module, std::string_view image) {
  return with(Needs::driver, [&](State& state) {
    state.create<Module>(module, nullptr).code = cuguard::device_code::read_layouts(image);
    return CUDA_SUCCESS;
  });
}

CUresult with_module(CUmodule handle, const std::function<CUresult(State&, Module&)>& body) {
  return with(Needs::driver, [&](State& state) {
    auto* module = state.get<Module>(handle);
    return module != nullptr ? body(state, *module) : CUDA_ERROR_INVALID_HANDLE;
  });
}

CUresult with_kernel(CUfunction handle, const std::function<CUresult(const Kernel&)>& body) {
  return with(Needs::driver, [&](State& state) {
    const auto* kernel = state.get<Kernel>(handle);
    return kernel != nullptr ? body(*kernel) : CUDA_ERROR_INVALID_HANDLE;
  });
}

CUresult unload(CUmodule handle) {
  return with_module(handle, [&](State& state, Module& module) {
    for (const auto& [name, function] : module.functions) state.destroy<Kernel>(function);
    return state.destroy<Module>(handle);
  });
}

CUresult find_function(CUfunction* function, CUmodule handle, const char* name) {
  return with_module(handle, [&](State& state, Module& module) {
    const auto layout = module.code.kernels.find(name);
    if (layout == module.code.kernels.end()) return CUDA_ERROR_NOT_FOUND;
    CUfunction& known = module.functions[name];
    if (known == nullptr) {
      auto& kernel = state.create<Kernel>(&known, nullptr);
      kernel.name = name;
      kernel.parameters = layout->second;
      kernel.module = handle;
    }
    return answer(function, known);
  });
}

CUresult launch(const CUDA_KERNEL_NODE_PARAMS& parameters, CUstream stream) {
  return with_context([&](State& state) {
    Node node;
    const CUresult status = make_kernel_node(state, parameters, node);
    return status == CUDA_SUCCESS ? state.enqueue(stream, std::move(node)) : status;
  });
}

}  // namespace

CUresult cuguard::sim::make_kernel_node(State& state, const CUDA_KERNEL_NODE_PARAMS& launch,
                                        Node& node) {
  const auto* kernel = state.get<Kernel>(launch.func);
  if (kernel == nullptr) return CUDA_ERROR_INVALID_HANDLE;
  const std::uint64_t threads =
      std::uint64_t{launch.blockDimX} * launch.blockDimY * launch.blockDimZ;
  if (threads == 0 || threads > 1024 || launch.gridDimX == 0 || launch.gridDimY == 0 ||
      launch.gridDimZ == 0) {
    return fail(CUDA_ERROR_INVALID_VALUE,
                "A launch needs at least one block, and from 1 to 1024 threads in each");
  }
  const char* packed = nullptr;
  for (void** extra = launch.extra; extra != nullptr && *extra != CU_LAUNCH_PARAM_END; extra += 2) {
    if (*extra == CU_LAUNCH_PARAM_BUFFER_POINTER) packed = static_cast<const char*>(extra[1]);
  }
  if (!kernel->parameters.empty() && packed == nullptr && launch.kernelParams == nullptr) {
    return CUDA_ERROR_INVALID_VALUE;
  }

  for (const auto& parameter : kernel->parameters) {
    const char* bytes = packed != nullptr
                            ? packed + parameter.offset
                            : static_cast<const char*>(launch.kernelParams[node.arguments.size()]);
    node.arguments.emplace_back(bytes, parameter.size);
  }
  for (std::string& argument : node.arguments) node.argument_pointers.push_back(argument.data());
  node.type = CU_GRAPH_NODE_TYPE_KERNEL;
  node.kernel = launch;
  node.kernel.kernelParams = node.argument_pointers.data();
  node.kernel.extra = nullptr;
  return CUDA_SUCCESS;
}

CUresult cuModuleLoadData(CUmodule* module, const void* image) {
  return load(module, cuguard::device_code::image_at(image));
}
CUresult cuModuleLoadFatBinary(CUmodule* module, const void* image) {
  return load(module, cuguard::device_code::image_at(image));
}

CUresult cuModuleLoadDataEx(CUmodule* module, const void* image, unsigned /*count*/,
                            CUjit_option* /*options*/, void** /*values*/) {
  return load(module, cuguard::device_code::image_at(image));
}

CUresult cuModuleLoad(CUmodule* module, const char* path) {
  const auto image = cuguard::read_file(path);
  return image ? load(module, *image) : CUDA_ERROR_FILE_NOT_FOUND;
}

CUresult cuModuleUnload(CUmodule handle) { return unload(handle); }

CUresult cuModuleGetFunction(CUfunction* function, CUmodule handle, const char* name) {
  return find_function(function, handle, name);
}

// A library is a module, and its kernels are functions.
CUresult cuLibraryLoadData(CUlibrary* library, const void* image, CUjit_option*, void**, unsigned,
                           CUlibraryOption*, void**, unsigned) {
  return load(reinterpret_cast<CUmodule*>(library), cuguard::device_code::image_at(image));
}

CUresult cuLibraryUnload(CUlibrary library) { return unload(reinterpret_cast<CUmodule>(library)); }

CUresult cuLibraryGetKernel(CUkernel* kernel, CUlibrary library, const char* name) {
  return find_function(reinterpret_cast<CUfunction*>(kernel), reinterpret_cast<CUmodule>(library),
                       name);
}

CUresult cuFuncGetModule(CUmodule* module, CUfunction function) {
  return with_kernel(function, [&](const Kernel& kernel) { return answer(module, kernel.module); });
}

CUresult cuModuleGetGlobal(CUdeviceptr* address, size_t* size, CUmodule handle, const char* name) {
  return with_module(handle, [&](State& state, Module& module) {
    const auto variable = module.code.variables.find(name);
    if (variable == module.code.variables.end()) return CUDA_ERROR_NOT_FOUND;
    CUdeviceptr& known = module.variables[name];
    const CUresult status =
        known != 0 ? CUDA_SUCCESS : state.allocate(variable->second, Memory::variable, &known);
    answer(address, known);
    answer(size, variable->second);
    return status;
  });
}

CUresult cuFuncGetName(const char** name, CUfunction function) {
  return with_kernel(function,
                     [&](const Kernel& kernel) { return answer(name, kernel.name.c_str()); });
}

CUresult cuFuncGetParamInfo(CUfunction function, size_t index, size_t* offset, size_t* size) {
  return with_kernel(function, [&](const Kernel& kernel) {
    if (index >= kernel.parameters.size()) return CUDA_ERROR_INVALID_VALUE;
    answer(size, kernel.parameters[index].size);
    return answer(offset, kernel.parameters[index].offset);
  });
}

CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared,
                        CUstream stream, void** parameters, void** extra) {
  return launch({function, grid_x, grid_y, grid_z, block_x, block_y, block_z, shared, parameters,
                 extra, nullptr, nullptr},
                stream);
}

CUresult cuLaunchKernelEx(const CUlaunchConfig* c, CUfunction function, void** parameters,
                          void** extra) {
  return launch({function, c->gridDimX, c->gridDimY, c->gridDimZ, c->blockDimX, c->blockDimY,
                 c->blockDimZ, c->sharedMemBytes, parameters, extra, nullptr, nullptr},
                c->hStream);
}
