// The simulated driver: contexts.

#include "sim/work.hpp"

using namespace cuguard::sim;

namespace {

CUresult with_primary(CUdevice device, const std::function<void(State&, CUctx_st&)>& body) {
  return with_device(device, [&](State& state) {
    body(state, state.primary_contexts[device]);
    return CUDA_SUCCESS;
  });
}

template <class Body>
CUresult with_current(Body body) {
  return with_context([&](State&) { return body(*current_context()); });
}

CUresult synchronize() {
  return with_context([](State& state) {
    for (const auto& [stream, context] : state.capturing) {
      if (context == current_context()) return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
    }
    return State::wait();
  });
}

}  // namespace

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) {
  return with_primary(device, [&](State&, CUctx_st& primary) {
    ++primary.retains;
    primary.is_active = true;
    *context = &primary;
  });
}

CUresult cuDevicePrimaryCtxRelease(CUdevice device) {
  return with_primary(device, [](State& state, CUctx_st& primary) {
    if (primary.retains > 0 && --primary.retains == 0) state.reset(&primary);
  });
}

CUresult cuDevicePrimaryCtxReset(CUdevice device) {
  return with_primary(device, [](State& state, CUctx_st& primary) { state.reset(&primary); });
}

CUresult cuDevicePrimaryCtxGetState(CUdevice device, unsigned* flags, int* is_active) {
  return with_primary(device, [&](State&, CUctx_st& primary) {
    answer(flags, primary.flags);
    answer(is_active, primary.is_active);
  });
}

// A context is never freed: other threads may still have it as their current one.
CUresult cuCtxCreate(CUcontext* context, CUctxCreateParams* /*parameters*/, unsigned flags,
                     CUdevice device) {
  return with_primary(device, [&](State&, CUctx_st&) {
    *context = new CUctx_st{device, 1, true};
    (*context)->flags = flags;
    context_stack().push_back(*context);
  });
}

CUresult cuCtxDestroy(CUcontext context) {
  return with(Needs::driver, [&](State& state) {
    if (context == nullptr || !context->is_active) return CUDA_ERROR_INVALID_CONTEXT;
    state.reset(context);
    if (current_context() == context) context_stack().pop_back();
    return CUDA_SUCCESS;
  });
}

CUresult cuCtxGetCurrent(CUcontext* context) {
  const CUresult refusal = refusal_of(Needs::driver);
  return refusal != CUDA_SUCCESS ? refusal : answer(context, current_context());
}

CUresult cuCtxPushCurrent(CUcontext context) {
  if (context == nullptr) return CUDA_ERROR_INVALID_VALUE;
  context_stack().push_back(context);
  return CUDA_SUCCESS;
}

CUresult cuCtxPopCurrent(CUcontext* context) {
  if (context_stack().empty()) return CUDA_ERROR_INVALID_CONTEXT;
  answer(context, current_context());
  context_stack().pop_back();
  return CUDA_SUCCESS;
}

CUresult cuCtxSetCurrent(CUcontext context) {
  if (!context_stack().empty()) context_stack().pop_back();
  if (context != nullptr) context_stack().push_back(context);
  return CUDA_SUCCESS;
}

CUresult cuCtxGetDevice(CUdevice* device) {
  return current_context() != nullptr ? answer(device, current_context()->device)
                                      : CUDA_ERROR_INVALID_CONTEXT;
}

CUresult cuCtxGetDevice_v2(CUdevice* device, CUcontext context) {
  if (context == nullptr) context = current_context();
  return context != nullptr ? answer(device, context->device) : CUDA_ERROR_INVALID_CONTEXT;
}

CUresult cuCtxSynchronize() { return synchronize(); }
CUresult cuCtxSynchronize_v2(CUcontext /*context*/) { return synchronize(); }

CUresult cuCtxGetLimit(size_t* value, CUlimit limit) {
  return with_current([&](CUctx_st& context) {
    return limit < context.limits.size() ? answer(value, context.limits[limit])
                                         : CUDA_ERROR_UNSUPPORTED_LIMIT;
  });
}

CUresult cuCtxSetLimit(CUlimit limit, size_t value) {
  return with_context([&](State& state) {
    CUctx_st& context = *current_context();
    if (limit >= context.limits.size()) return CUDA_ERROR_UNSUPPORTED_LIMIT;
    if (limit == CU_LIMIT_MALLOC_HEAP_SIZE) {
      if (context.heap.has_been_used()) return CUDA_ERROR_INVALID_VALUE;
      if (value > kDeviceBytes) return CUDA_ERROR_OUT_OF_MEMORY;
      context.heap.close(state.pool_arena);
    }
    return answer(&context.limits[limit], value);
  });
}

CUresult cuDevicePrimaryCtxSetFlags(CUdevice device, unsigned flags) {
  return with_primary(device,
                      [&](State&, CUctx_st& primary) { primary.flags = flags | CU_CTX_MAP_HOST; });
}

CUresult cuCtxGetFlags(unsigned* flags) {
  return with_current([&](CUctx_st& context) { return answer(flags, context.flags); });
}
CUresult cuCtxSetFlags(unsigned flags) {
  return with_current([&](CUctx_st& context) { return answer(&context.flags, flags); });
}
CUresult cuCtxGetCacheConfig(CUfunc_cache* cache) {
  return with_current([&](CUctx_st& context) { return answer(cache, context.cache); });
}
CUresult cuCtxSetCacheConfig(CUfunc_cache cache) {
  return with_current([&](CUctx_st& context) { return answer(&context.cache, cache); });
}
CUresult cuCtxGetSharedMemConfig(CUsharedconfig* banks) {
  return with_current([&](CUctx_st& context) { return answer(banks, context.banks); });
}
CUresult cuCtxSetSharedMemConfig(CUsharedconfig banks) {
  return with_current([&](CUctx_st& context) { return answer(&context.banks, banks); });
}

CUresult cuCtxGetStreamPriorityRange(int* least, int* greatest) {
  answer(least, 0);
  answer(greatest, Stream::kGreatestPriority);
  return accept();
}

CUresult cuCtxGetApiVersion(CUcontext /*context*/, unsigned* version) {
  return answer(version, 3020);
}
CUresult cuCtxEnablePeerAccess(CUcontext /*peer*/, unsigned /*flags*/) { return accept(); }
CUresult cuCtxDisablePeerAccess(CUcontext /*peer*/) { return accept(); }
CUresult cuCtxResetPersistingL2Cache() { return accept(); }

extern "C" {
CUresult cuProfilerStart() { return accept(); }
CUresult cuProfilerStop() { return accept(); }
}
