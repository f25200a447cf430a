// Kernel launches.

#include "driver/graph_nodes.hpp"
#include "hooks/hook.hpp"
#include "toolkit/runtime.hpp"

namespace cuguard::preload {
namespace {

using U = Unused;

// Which of a function's parameters are the kernel, and its arguments in their two forms.
struct Slots {
  std::size_t kernel;
  std::size_t parameters;
  std::optional<std::size_t> extra;
};

[[gnu::always_inline]] inline Status launch(Call& call, const Slots& slots, StreamId stream,
                                            const Geometry& geometry) {
  auto** const parameters = call.argument<void**>(slots.parameters);
  auto** const extra = slots.extra ? call.argument<void**>(*slots.extra) : nullptr;
  events::Launch event{{{call.stream(stream)}},
                       call.argument<Address>(slots.kernel),
                       driver::arguments_of(parameters, extra),
                       geometry};
  return call.submit(
      event, [&]() __attribute__((always_inline)) {
        const Substitute& other = event.substitute;
        const bool is_own = other.kernel == 0;
        call.set_argument(slots.kernel, is_own ? event.kernel : other.kernel);
        call.set_argument(slots.parameters,
                          address_of(is_own ? parameters : other.arguments.data()));
        // To give both forms is an error, which the program is still to get.
        if (slots.extra && parameters == nullptr) {
          call.set_argument(*slots.extra, is_own ? address_of(extra) : 0);
        }
        return call.forward();
      });
}

template <bool kHasExtra>
Status launch_kernel(Call& call, U /*kernel*/, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                     unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                     StreamId stream) {
  constexpr Slots kSlots{0, 9, kHasExtra ? std::optional<std::size_t>(10) : std::nullopt};
  return launch(call, kSlots, stream,
                {{grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, shared_bytes});
}

Status launch_configured(Call& call, const CUlaunchConfig* config) {
  if (config == nullptr) return call.submit();
  if (call.is_outermost()) {
    call.tell(events::Need{{&resources::k_CUstream, address_of(config->hStream)}});
  }
  const StreamId stream = call.stream(address_of(config->hStream));
  const Status status = launch(call, {1, 2, 3}, stream,
                               {{config->gridDimX, config->gridDimY, config->gridDimZ},
                                {config->blockDimX, config->blockDimY, config->blockDimZ},
                                config->sharedMemBytes});
  if (status != CUDA_SUCCESS) return status;
  for (const CUlaunchAttribute& each : std::span(config->attrs, config->numAttrs)) {
    if (each.id == CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_EVENT) {
      call.tell(events::RecordEvent{address_of(each.value.programmaticEvent.event), stream});
    } else if (each.id == CU_LAUNCH_ATTRIBUTE_LAUNCH_COMPLETION_EVENT) {
      call.tell(events::RecordEvent{address_of(each.value.launchCompletionEvent.event), stream});
    }
  }
  return status;
}

Status runtime_launch_configured(Call& call, const cudaLaunchConfig_t* config) {
  if (config != nullptr) {
    call.tell(events::Need{{&resources::k_CUstream, address_of(config->stream)}});
  }
  return call.submit();
}

}  // namespace

CUGUARD_HOOK(launch_kernel, preload::launch_kernel<true>)
CUGUARD_HOOK(launch_cooperative, preload::launch_kernel<false>)
CUGUARD_HOOK(launch_configured, preload::launch_configured)
CUGUARD_HOOK(runtime_launch_configured, preload::runtime_launch_configured)

}  // namespace cuguard::preload
