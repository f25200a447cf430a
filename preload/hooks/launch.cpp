// Kernel launches.

#include <cuda_runtime_api.h>

#include "driver/graph_nodes.hpp"
#include "hooks/hook.hpp"

namespace cuguard::preload {
namespace {

using U = Unused;

[[gnu::always_inline]] inline Status launch(Call& call, Address kernel, StreamId stream,
                                            void** parameters, void** extra) {
  return call.submit(
      events::Launch{{{call.stream(stream)}}, kernel, driver::arguments_of(parameters, extra)});
}

Status launch_kernel(Call& call, Address kernel, U /*grid x*/, U /*y*/, U /*z*/, U /*block x*/,
                     U /*y*/, U /*z*/, U /*shared*/, StreamId stream, void** parameters,
                     void** extra) {
  return launch(call, kernel, stream, parameters, extra);
}

Status launch_cooperative(Call& call, Address kernel, U /*grid x*/, U /*y*/, U /*z*/, U /*block x*/,
                          U /*y*/, U /*z*/, U /*shared*/, StreamId stream, void** parameters) {
  return launch(call, kernel, stream, parameters, nullptr);
}

Status launch_configured(Call& call, const CUlaunchConfig* config, Address kernel,
                         void** parameters, void** extra) {
  if (config == nullptr) return call.submit();
  if (call.is_outermost()) {
    call.tell(events::Need{{&resources::k_CUstream, address_of(config->hStream)}});
  }
  return launch(call, kernel, address_of(config->hStream), parameters, extra);
}

Status runtime_launch_configured(Call& call, const cudaLaunchConfig_t* config) {
  if (config != nullptr) {
    call.tell(events::Need{{&resources::k_CUstream, address_of(config->stream)}});
  }
  return call.submit();
}

Status unload_code(Call& call, Address code) {
  call.tell(events::UnloadingCode{});
  return call.then_tell([=] { return events::UnloadedCode{code}; });
}

}  // namespace

CUGUARD_HOOK(launch_kernel, preload::launch_kernel)
CUGUARD_HOOK(launch_cooperative, preload::launch_cooperative)
CUGUARD_HOOK(launch_configured, preload::launch_configured)
CUGUARD_HOOK(runtime_launch_configured, preload::runtime_launch_configured)
CUGUARD_HOOK(unload_code, preload::unload_code)

}  // namespace cuguard::preload
