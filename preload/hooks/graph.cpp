// Stream capture, and graphs.

#include "hooks/hook.hpp"

namespace cuguard::preload {
namespace {

using resources::k_CUgraph;

Status begin_capture(Call& call) { return call.submit(events::BeginCapture{call.stream()}); }

Status begin_capture_to_graph(Call& call, Unused /*stream*/, Address graph) {
  return call.submit(events::BeginCapture{call.stream(), graph});
}

// A capture that added to a graph returns that one, which is then not new.
Status end_capture(Call& call, Unused /*stream*/, const Address* graph) {
  events::EndCapture end{call.stream()};
  if (call.submit(end) == CUDA_SUCCESS && graph != nullptr && *graph != 0 && *graph != end.target) {
    call.tell(events::Create{{&k_CUgraph, *graph}});
  }
  return call.status();
}

Status instantiate(Call& call, const Address* executable, Address graph) {
  if (call.submit() != CUDA_SUCCESS) return call.status();
  call.tell(events::Create{{&resources::k_CUgraphExec, *executable}});
  call.tell(events::Instantiate{*executable, graph});
  return CUDA_SUCCESS;
}

Status update_graph(Call& call, Address executable, Address graph) {
  return call.then_tell([=] { return events::Instantiate{executable, graph, true}; });
}

Status launch_graph(Call& call, Address executable) {
  return call.submit(events::LaunchGraph{{{call.stream()}}, executable});
}

}  // namespace

CUGUARD_HOOK(begin_capture, preload::begin_capture)
CUGUARD_HOOK(begin_capture_to_graph, preload::begin_capture_to_graph)
CUGUARD_HOOK(end_capture, preload::end_capture)
CUGUARD_HOOK(instantiate, preload::instantiate)
CUGUARD_HOOK(update_graph, preload::update_graph)
CUGUARD_HOOK(launch_graph, preload::launch_graph)

}  // namespace cuguard::preload
