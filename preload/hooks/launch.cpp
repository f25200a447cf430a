// The driver's kernel launches.

#include "hooks/launch.hpp"

#include <cuda_runtime_api.h>

#include <algorithm>

#include "device/captures.hpp"
#include "device/kernels.hpp"
#include "device/process_memory.hpp"
#include "device/red_zones.hpp"
#include "hooks/hooks.hpp"
#include "hooks/objects.hpp"
#include "tables/cuda_objects.hpp"

namespace cuguard::preload {
namespace {

// The usual case, which takes the lock once for all the words.
bool are_all_live(Call& call, const track::Words& words) {
  const auto tracker = call.session().tracker.lock();
  return std::all_of(words.begin(), words.end(), [&](const track::Word& word) {
    const track::Item* block = tracker->find(word.value);
    return block != nullptr && block->is_live();
  });
}

void judge(Call& call, const track::Kernel& kernel, const track::Arguments& arguments,
           CUstream stream) {
  constexpr auto kRelaxed = std::memory_order_relaxed;
  if (kernel.stacks_left.load(kRelaxed) > 0) {
    --kernel.stacks_left;
    kernel.launched_at = call.stack();
  }
  const track::Words words =
      collect_words(kernel, arguments, kernel.doubts_left.load(kRelaxed) > 0);
  if (words.empty() || are_all_live(call, words)) return;
  const bool is_captured = per_session<Captures>().is_capturing(stream);
  ProcessMemory memory(call.session());
  track::LaunchVerdict verdict =
      check_launch(kernel.name, {words.data(), words.size()},
                   is_captured ? track::Judge::host_pointers : track::Judge::everything, memory);
  if (verdict.had_doubts) --kernel.doubts_left;
  act_on(call, std::move(verdict), stream);
}

void prepare(Call& call, CUfunction function, CUstream stream, void** parameters, void** extra) {
  stream = resolve_stream(stream, call.has_per_thread_stream());
  if (const track::Kernel* kernel = per_session<Kernels>().find(function)) {
    if (call.is_judged()) judge(call, *kernel, arguments_of(parameters, extra), stream);
    if (call.is_vendors() && !kernel->is_vendors) kernel->is_vendors = true;
    call.session().faults.note_launch(*kernel);
  }
  per_session<RedZones>().before_launch(stream);
}

using U = Unused;

Status launch_kernel(Call& call, CUfunction function, U /*grid x*/, U /*y*/, U /*z*/, U /*block x*/,
                     U /*y*/, U /*z*/, U /*shared*/, CUstream stream, void** parameters,
                     void** extra) {
  prepare(call, function, stream, parameters, extra);
  return call.forward();
}

Status launch_cooperative(Call& call, CUfunction function, U /*grid x*/, U /*y*/, U /*z*/,
                          U /*block x*/, U /*y*/, U /*z*/, U /*shared*/, CUstream stream,
                          void** parameters) {
  prepare(call, function, stream, parameters, nullptr);
  return call.forward();
}

Status launch_configured(Call& call, const CUlaunchConfig* config, CUfunction function,
                         void** parameters, void** extra) {
  if (config == nullptr) return call.forward();
  if (call.is_outermost() && !check_object(call, k_CUstream, Address(config->hStream))) {
    return call.refuse();
  }
  prepare(call, function, config->hStream, parameters, extra);
  return call.forward();
}

Status launch_configured_through_runtime(Call& call, const cudaLaunchConfig_t* config) {
  return config != nullptr ? use<k_CUstream>(call, config->stream) : call.forward();
}

Status unload(Call& call) {
  per_session<Kernels>().forget_handles();
  return call.forward();
}

constexpr auto kHooks = std::to_array<Hook>({
    CUGUARD_HOOK(cuLaunchKernel, launch_kernel),
    CUGUARD_HOOK(cuLaunchCooperativeKernel, launch_cooperative),
    CUGUARD_HOOK(cuLaunchKernelEx, launch_configured),
    CUGUARD_HOOK(cudaLaunchKernelExC, launch_configured_through_runtime),
    CUGUARD_HOOK(cuModuleUnload, unload),
    CUGUARD_HOOK(cuLibraryUnload, unload),
});

}  // namespace

std::span<const Hook> launch_hooks() { return kHooks; }

void act_on(Call& call, track::LaunchVerdict verdict, CUstream stream) {
  const bool has_error = verdict.error && verdict.error->severity == Severity::error;
  if (verdict.error) call.report(*std::move(verdict.error));
  if (verdict.suspect && !has_error) {
    verdict.suspect->with(cuguard::Role::here, call.stack());
    call.session().faults.add_suspect(*std::move(verdict.suspect), Address(stream));
  }
}

}  // namespace cuguard::preload
