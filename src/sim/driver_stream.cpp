// The simulated driver: streams, events and capture. Work is done as soon as it is queued.

#include <chrono>

#include "sim/state.hpp"

using namespace cuguard::sim;

namespace {

struct Event : Object {
  std::chrono::steady_clock::time_point time;
  Graph* capture = nullptr;
};

CUresult create_stream(CUstream* stream) {
  return with_context([&](State& state) {
    state.create<Stream>(stream, current_context());
    return CUDA_SUCCESS;
  });
}

CUresult with_stream(CUstream handle, const std::function<CUresult(State&, Stream&)>& body) {
  return with_context([&](State& state) {
    Stream* stream = state.stream(handle);
    return stream != nullptr ? body(state, *stream) : CUDA_ERROR_INVALID_HANDLE;
  });
}

CUresult wait_for(CUstream handle) {
  return with_stream(handle, [](State&, Stream& stream) {
    return stream.capture != nullptr ? CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED : CUDA_SUCCESS;
  });
}

CUresult record(CUevent handle, CUstream stream_handle) {
  return with_stream(stream_handle, [&](State& state, Stream& stream) {
    auto* event = state.get<Event>(handle);
    if (event == nullptr) return CUDA_ERROR_INVALID_HANDLE;
    event->time = std::chrono::steady_clock::now();
    event->capture = stream.capture;
    return CUDA_SUCCESS;
  });
}

CUresult wait_for(CUevent event) {
  return with_context([&](State& state) {
    return state.get<Event>(event) != nullptr ? CUDA_SUCCESS : CUDA_ERROR_INVALID_HANDLE;
  });
}

}  // namespace

CUresult cuStreamCreate(CUstream* stream, unsigned /*flags*/) { return create_stream(stream); }

CUresult cuStreamCreateWithPriority(CUstream* stream, unsigned /*flags*/, int /*priority*/) {
  return create_stream(stream);
}

CUresult cuStreamDestroy(CUstream handle) {
  return with_stream(handle, [&](State& state, Stream& stream) {
    const bool began_capture =
        stream.capture != nullptr && stream.capture->capturing.front() == &stream;
    if (began_capture) state.end_capture(stream);
    return state.destroy<Stream>(handle);
  });
}

CUresult cuStreamSynchronize(CUstream stream) { return wait_for(stream); }
CUresult cuStreamQuery(CUstream stream) { return wait_for(stream); }

CUresult cuStreamGetCtx(CUstream handle, CUcontext* context) {
  return with_stream(handle, [&](State&, Stream& stream) {
    return answer(context, stream.context != nullptr ? stream.context : current_context());
  });
}

// Waiting for an event that was recorded in a capture draws the stream into it.
CUresult cuStreamWaitEvent(CUstream handle, CUevent event_handle, unsigned /*flags*/) {
  return with_stream(handle, [&](State& state, Stream& stream) {
    const auto* event = state.get<Event>(event_handle);
    if (event == nullptr) return CUDA_ERROR_INVALID_HANDLE;
    if (auto* graph = state.get<Graph>(event->capture);
        graph != nullptr && !graph->capturing.empty()) {
      stream.capture = graph;
      graph->capturing.push_back(&stream);
    }
    return CUDA_SUCCESS;
  });
}

CUresult cuLaunchHostFunc(CUstream handle, CUhostFn function, void* data) {
  bool runs_now = false;
  const CUresult status = with_stream(handle, [&](State& state, Stream& stream) {
    runs_now = stream.capture == nullptr;
    return runs_now ? CUDA_SUCCESS
                    : state.enqueue(handle, {CU_GRAPH_NODE_TYPE_HOST, [=] { function(data); }});
  });
  if (runs_now) call_back([=] { function(data); });
  return status;
}

CUresult cuEventCreate(CUevent* event, unsigned /*flags*/) {
  return with_context([&](State& state) {
    state.create<Event>(event, current_context());
    return CUDA_SUCCESS;
  });
}

CUresult cuEventDestroy(CUevent event) {
  return with_context([&](State& state) { return state.destroy<Event>(event); });
}

CUresult cuEventRecord(CUevent event, CUstream stream) { return record(event, stream); }
CUresult cuCtxRecordEvent(CUcontext /*context*/, CUevent event) { return record(event, nullptr); }
CUresult cuEventSynchronize(CUevent event) { return wait_for(event); }
CUresult cuEventQuery(CUevent event) { return wait_for(event); }

CUresult cuEventElapsedTime(float* milliseconds, CUevent start, CUevent end) {
  return with_context([&](State& state) {
    const auto* first = state.get<Event>(start);
    const auto* last = state.get<Event>(end);
    if (first == nullptr || last == nullptr) return CUDA_ERROR_INVALID_HANDLE;
    return answer(milliseconds,
                  std::chrono::duration<float, std::milli>(last->time - first->time).count());
  });
}

CUresult cuStreamBeginCapture(CUstream handle, CUstreamCaptureMode /*mode*/) {
  return with_stream(handle, [](State& state, Stream& stream) {
    if (stream.capture != nullptr) return CUDA_ERROR_ILLEGAL_STATE;
    state.create<Graph>(&stream.capture, nullptr).capturing = {&stream};
    ++state.captures;
    return CUDA_SUCCESS;
  });
}

CUresult cuStreamEndCapture(CUstream handle, CUgraph* result) {
  return with_stream(handle, [&](State& state, Stream& stream) {
    Graph* graph = state.end_capture(stream);
    if (graph == nullptr) return CUDA_ERROR_ILLEGAL_STATE;
    return answer(result, reinterpret_cast<CUgraph>(graph));
  });
}

CUresult cuStreamIsCapturing(CUstream handle, CUstreamCaptureStatus* status) {
  return with_stream(handle, [&](State&, Stream& stream) {
    return answer(status, stream.capture != nullptr ? CU_STREAM_CAPTURE_STATUS_ACTIVE
                                                    : CU_STREAM_CAPTURE_STATUS_NONE);
  });
}
