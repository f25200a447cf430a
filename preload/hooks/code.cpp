// Loading, linking and unloading device code.

#include "device_code/registrations.hpp"
#include "elf/modules.hpp"
#include "hooks/hook.hpp"
#include "intercept/routing.hpp"
#include "os/files.hpp"

namespace cuguard::preload {
namespace {

Status load_code(Call& call, const Address* code, const void* image) {
  return call.then_tell([=] {
    return events::LoadedCode{*code, image, elf::module_at(image) != nullptr};
  });
}

Status load_code_file(Call& call, const Address* code, const char* path) {
  if (call.submit() != status::success) return call.status();
  if (const auto image = read_file(path)) call.tell(events::LoadedCode{*code, image->c_str()});
  return status::success;
}

// The runtime of CUDA 11 loads its modules through a private table of the driver's. They are known
// by the kernels that it then asks them for.
constinit device_code::Registrations registered_kernels;

// A runtime's handle of a fat binary points to that binary's address.
Status register_kernel(Call& call, const void* const* binary, Unused /*host_function*/,
                       const char* name) {
  if (const elf::Module* owner = binary != nullptr ? elf::module_at(*binary) : nullptr;
      owner != nullptr && owner->contains(address_of(name))) {
    registered_kernels.add(name, *binary, *owner);
  }
  return call.forward();
}

bool is_from_cuda_11(const Call& call) {
  const auto* caller = static_cast<const Call*>(call.parent());
  return caller != nullptr && caller->layer() == Layer::runtime &&
         caller->comes_with(kOnlyInCuda11);
}

Status function_of_module(Call& call, Unused /*function*/, Address module, const char* name) {
  if (call.submit() != status::success || !is_from_cuda_11(call)) return call.status();
  if (const void* image = registered_kernels.image_with(name)) {
    call.tell(events::LoadedCode{module, image, true});
  }
  return status::success;
}

Status unload_code(Call& call, Address code) {
  call.tell(events::UnloadingCode{code});
  return call.then_tell([=] { return events::UnloadedCode{code}; });
}

Status module_of_library(Call& call, const Address* module, Address library) {
  return call.then_tell([=] { return events::LibraryModule{*module, library}; });
}

Status function_of_kernel(Call& call, const Address* function, Address kernel) {
  // cuDNN asks before each of its launches, which are not checked.
  if (call.is_vendors()) return call.submit();
  driver::Code& code = Call::checker().state().driver.code();
  return call.then_tell([&] {
    return events::LibraryModule{code.module_of(*function), code.library_of(kernel)};
  });
}

Status link_data(Call& call, Address link, Unused /*type*/, const char* image, std::size_t size) {
  return call.then_tell([=] { return events::LinkInput{link, {image, size}}; });
}

Status link_file(Call& call, Address link, Unused /*type*/, const char* path) {
  if (call.submit() != status::success) return call.status();
  if (const auto image = read_file(path)) call.tell(events::LinkInput{link, *image});
  return status::success;
}

Status complete_link(Call& call, Address link, const void* const* image) {
  return call.then_tell([=] {
    return events::LinkOutput{link, image != nullptr ? *image : nullptr};
  });
}

Status destroy_link(Call& call, Address link) {
  call.tell(events::LinkEnded{link});
  return call.submit();
}

// NVRTC's cubin has no PTX in it, but NVRTC still has that.
Status compiled_cubin(Call& call, Address program, const void* cubin) {
  if (call.submit() != status::success) return call.status();
  const auto size_of = [&](const char* getter) {
    std::size_t size = 0;
    if (auto* get = reinterpret_cast<Status (*)(Address, std::size_t*)>(call.sibling(getter))) {
      get(program, &size);
    }
    return size;
  };
  std::string ptx(size_of("nvrtcGetPTXSize"), '\0');
  auto* get_ptx = reinterpret_cast<Status (*)(Address, char*)>(call.sibling("nvrtcGetPTX"));
  if (size_of("nvrtcGetCUBINSize") != 0 && get_ptx != nullptr &&
      get_ptx(program, ptx.data()) == status::success) {
    call.tell(events::LinkInput{program, ptx});
    call.tell(events::LinkOutput{program, cubin});
  }
  return status::success;
}

Status configure_kernel(Call& call) {
  return call.then_tell([] { return events::ConfiguredKernel{}; });
}

}  // namespace

CUGUARD_HOOK(load_code, preload::load_code)
CUGUARD_HOOK(load_code_file, preload::load_code_file)
CUGUARD_HOOK(register_kernel, preload::register_kernel)
CUGUARD_HOOK(function_of_module, preload::function_of_module)
CUGUARD_HOOK(unload_code, preload::unload_code)
CUGUARD_HOOK(module_of_library, preload::module_of_library)
CUGUARD_HOOK(function_of_kernel, preload::function_of_kernel)
CUGUARD_HOOK(link_data, preload::link_data)
CUGUARD_HOOK(link_file, preload::link_file)
CUGUARD_HOOK(complete_link, preload::complete_link)
CUGUARD_HOOK(destroy_link, preload::destroy_link)
CUGUARD_HOOK(compiled_cubin, preload::compiled_cubin)
CUGUARD_HOOK(configure_kernel, preload::configure_kernel)

}  // namespace cuguard::preload
