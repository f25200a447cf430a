// The simulated driver: streams, events and capture.

#include <algorithm>
#include <chrono>
#include <utility>

#include "sim/work.hpp"

using namespace cuguard::sim;

namespace {

struct Event : Object {
  unsigned flags = 0;
  std::optional<std::chrono::steady_clock::time_point> time;
  // If it was last recorded in a capture.
  Graph* capture = nullptr;
  std::vector<Node*> last_nodes;
};

CUresult create_stream(CUstream* handle, unsigned flags, int priority) {
  return with_context([&](State& state) {
    if (handle == nullptr) return CUDA_ERROR_INVALID_VALUE;
    auto& stream = state.create<Stream>(handle, current_context());
    stream.flags = flags;
    stream.priority = std::clamp(priority, Stream::kGreatestPriority, 0);
    return CUDA_SUCCESS;
  });
}

CUresult wait_for(CUstream handle) {
  return with_stream(handle, [](State&, Stream& stream) {
    return stream.capture != nullptr ? CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED : State::wait();
  });
}

CUresult record(CUevent handle, CUstream stream_handle) {
  return with_stream(stream_handle, [&](State& state, Stream& stream) {
    auto* event = state.get<Event>(handle);
    if (event == nullptr) return CUDA_ERROR_INVALID_HANDLE;
    event->time = std::chrono::steady_clock::now();
    event->capture = stream.capture;
    event->last_nodes = stream.last_nodes;
    return CUDA_SUCCESS;
  });
}

CUresult with_event(CUevent handle, const std::function<CUresult(State&, Event&)>& body) {
  const ContextScope scope(handle);
  return with(Needs::handle, [&](State& state) {
    auto* event = state.get<Event>(handle);
    return event != nullptr ? body(state, *event) : CUDA_ERROR_INVALID_HANDLE;
  });
}

CUresult wait_for(CUevent event) {
  return with_event(event, [](State&, Event&) { return State::wait(); });
}

void depend_on(Stream& stream, const std::vector<Node*>& nodes) {
  for (Node* node : nodes) {
    if (std::ranges::count(stream.last_nodes, node) == 0) stream.last_nodes.push_back(node);
  }
}

// Without a graph, it captures into a new one.
CUresult begin_capture(CUstream handle, CUgraph graph, const CUgraphNode* after,
                       std::size_t count) {
  return with_stream(handle, [&](State& state, Stream& stream) {
    static constinit std::uint64_t begun = 0;
    if (stream.capture != nullptr) return CUDA_ERROR_ILLEGAL_STATE;
    if (graph == nullptr) state.create<Graph>(&graph, nullptr);
    const auto nodes = nodes_behind(state, after, count);
    auto* target = state.get<Graph>(graph);
    if (!nodes || target == nullptr) return CUDA_ERROR_INVALID_VALUE;
    stream.last_nodes = *nodes;
    stream.join_capture(state, *target);
    target->capture_id = ++begun;
    return CUDA_SUCCESS;
  });
}

CUstreamCaptureStatus capture_status_of(const Stream& stream) {
  return stream.capture != nullptr ? CU_STREAM_CAPTURE_STATUS_ACTIVE
                                   : CU_STREAM_CAPTURE_STATUS_NONE;
}

}  // namespace

CUresult cuguard::sim::prepare_record(State& state, Work& work) {
  CUevent handle = work.description.eventRecord.event;
  work.run = [&state, handle] {
    if (auto* event = state.get<Event>(handle)) event->time = std::chrono::steady_clock::now();
  };
  return state.get<Event>(handle) != nullptr ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuStreamCreate(CUstream* stream, unsigned flags) {
  return create_stream(stream, flags, 0);
}

CUresult cuStreamCreateWithPriority(CUstream* stream, unsigned flags, int priority) {
  return create_stream(stream, flags, priority);
}

CUresult cuStreamDestroy(CUstream handle) {
  const ContextScope scope(handle);
  return destroy_object<Stream>(Needs::context, handle);
}

CUresult cuStreamSynchronize(CUstream stream) { return wait_for(stream); }
CUresult cuStreamQuery(CUstream stream) { return wait_for(stream); }

CUresult cuStreamGetCtx(CUstream handle, CUcontext* context) {
  return with_stream(handle, [&](State&, Stream& stream) {
    return answer(context, stream.context != nullptr ? stream.context : current_context());
  });
}

CUresult cuStreamGetDevice(CUstream handle, CUdevice* device) {
  return with_stream(handle, [&](State&, Stream& stream) {
    return answer(device, (stream.context != nullptr ? stream.context : current_context())->device);
  });
}

CUresult cuStreamGetFlags(CUstream handle, unsigned* flags) {
  return with_stream(handle, [&](State&, Stream& stream) { return answer(flags, stream.flags); });
}

CUresult cuStreamGetPriority(CUstream handle, int* priority) {
  return with_stream(handle,
                     [&](State&, Stream& stream) { return answer(priority, stream.priority); });
}

CUresult cuStreamGetId(CUstream handle, unsigned long long* id) {
  return with_stream(handle, [&](State&, Stream& stream) { return answer(id, stream.id); });
}

CUresult cuStreamGetAttribute(CUstream handle, CUstreamAttrID name, CUstreamAttrValue* value) {
  return with_stream(handle, [&](State&, Stream& stream) {
    CUstreamAttrValue first{};
    if (name == CU_LAUNCH_ATTRIBUTE_SYNCHRONIZATION_POLICY) first.syncPolicy = CU_SYNC_POLICY_AUTO;
    if (name == CU_LAUNCH_ATTRIBUTE_PRIORITY) first.priority = stream.priority;
    return answer(value, stream.attributes.try_emplace(name, first).first->second);
  });
}

CUresult cuStreamSetAttribute(CUstream handle, CUstreamAttrID name,
                              const CUstreamAttrValue* value) {
  return with_stream(
      handle, [&](State&, Stream& stream) { return answer(&stream.attributes[name], *value); });
}

CUresult cuStreamCopyAttributes(CUstream to, CUstream from) {
  decltype(Stream::attributes) all;
  const CUresult status =
      with_stream(from, [&](State&, Stream& stream) { return answer(&all, stream.attributes); });
  if (status != CUDA_SUCCESS) return status;
  return with_stream(to, [&](State&, Stream& stream) { return answer(&stream.attributes, all); });
}

// Waiting for an event that was recorded in a capture draws the stream into it.
CUresult cuStreamWaitEvent(CUstream handle, CUevent event_handle, unsigned /*flags*/) {
  return with_stream(handle, [&](State& state, Stream& stream) {
    const auto* event = state.get<Event>(event_handle);
    if (event == nullptr) return CUDA_ERROR_INVALID_HANDLE;
    auto* graph = state.get<Graph>(event->capture);
    if (graph == nullptr || graph->capturing.empty()) return CUDA_SUCCESS;
    if (stream.capture == nullptr) stream.join_capture(state, *graph);
    if (stream.capture != graph) return CUDA_ERROR_STREAM_CAPTURE_MERGE;
    depend_on(stream, event->last_nodes);
    return CUDA_SUCCESS;
  });
}

CUresult cuLaunchHostFunc(CUstream stream, CUhostFn function, void* data) {
  return submit(stream, describe_host_call({function, data}));
}

CUresult cuStreamAddCallback(CUstream stream, CUstreamCallback callback, void* data,
                             unsigned /*flags*/) {
  CUresult fault = CUDA_SUCCESS;
  const CUresult status = with_stream(stream, [&](State&, Stream& target) {
    fault = current_context()->pending_fault;
    return target.capture != nullptr ? CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED : CUDA_SUCCESS;
  });
  if (status == CUDA_SUCCESS) call_back([&] { callback(stream, fault, data); });
  return status;
}

CUresult cuEventCreate(CUevent* event, unsigned flags) {
  return with_context([&](State& state) {
    if (event == nullptr) return CUDA_ERROR_INVALID_VALUE;
    state.create<Event>(event, current_context()).flags = flags;
    return CUDA_SUCCESS;
  });
}

CUresult cuEventDestroy(CUevent event) {
  return with_event(event, [&](State& state, Event&) { return state.destroy<Event>(event); });
}

CUresult cuEventRecord(CUevent event, CUstream stream) { return record(event, stream); }
CUresult cuEventRecordWithFlags(CUevent event, CUstream stream, unsigned /*flags*/) {
  return record(event, stream);
}
CUresult cuCtxRecordEvent(CUcontext /*context*/, CUevent event) { return record(event, nullptr); }
CUresult cuEventSynchronize(CUevent event) { return wait_for(event); }
CUresult cuEventQuery(CUevent event) { return wait_for(event); }

CUresult cuEventElapsedTime(float* milliseconds, CUevent start, CUevent end) {
  return with_event(start, [&](State& state, const Event& first) {
    const auto* last = state.get<Event>(end);
    if (last == nullptr || !first.time || !last->time ||
        ((first.flags | last->flags) & CU_EVENT_DISABLE_TIMING) != 0) {
      return CUDA_ERROR_INVALID_HANDLE;
    }
    return answer(milliseconds,
                  std::chrono::duration<float, std::milli>(*last->time - *first.time).count());
  });
}

CUresult cuStreamBeginCapture(CUstream stream, CUstreamCaptureMode /*mode*/) {
  return begin_capture(stream, nullptr, nullptr, 0);
}

CUresult cuStreamBeginCaptureToGraph(CUstream stream, CUgraph graph, const CUgraphNode* after,
                                     const CUgraphEdgeData* /*edges*/, size_t count,
                                     CUstreamCaptureMode /*mode*/) {
  return graph != nullptr ? begin_capture(stream, graph, after, count) : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuStreamEndCapture(CUstream handle, CUgraph* result) {
  return with_stream(handle, [&](State& state, Stream& stream) {
    Graph* graph = stream.capture;
    if (graph == nullptr) return CUDA_ERROR_ILLEGAL_STATE;
    graph->end_capture(state);
    answer(result, reinterpret_cast<CUgraph>(graph));
    return CUDA_SUCCESS;
  });
}

CUresult cuStreamIsCapturing(CUstream handle, CUstreamCaptureStatus* status) {
  return with_stream(
      handle, [&](State&, Stream& stream) { return answer(status, capture_status_of(stream)); });
}

CUresult cuStreamGetCaptureInfo(CUstream handle, CUstreamCaptureStatus* status, cuuint64_t* id,
                                CUgraph* graph, const CUgraphNode** last,
                                const CUgraphEdgeData** edges, size_t* count) {
  return with_stream(handle, [&](State&, Stream& stream) {
    if (stream.capture != nullptr) answer(id, stream.capture->capture_id);
    answer(graph, reinterpret_cast<CUgraph>(stream.capture));
    answer(last, reinterpret_cast<const CUgraphNode*>(stream.last_nodes.data()));
    answer(edges, nullptr);
    answer(count, stream.last_nodes.size());
    return answer(status, capture_status_of(stream));
  });
}

CUresult cuStreamUpdateCaptureDependencies(CUstream handle, CUgraphNode* handles,
                                           const CUgraphEdgeData* /*edges*/, size_t count,
                                           unsigned flags) {
  return with_stream(handle, [&](State& state, Stream& stream) {
    const auto nodes = nodes_behind(state, handles, count);
    if (stream.capture == nullptr) return CUDA_ERROR_ILLEGAL_STATE;
    if (!nodes) return CUDA_ERROR_INVALID_VALUE;
    if (flags == CU_STREAM_SET_CAPTURE_DEPENDENCIES) stream.last_nodes.clear();
    depend_on(stream, *nodes);
    return CUDA_SUCCESS;
  });
}

CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode* mode) {
  static constinit thread_local CUstreamCaptureMode own = CU_STREAM_CAPTURE_MODE_GLOBAL;
  std::swap(own, *mode);
  return CUDA_SUCCESS;
}
