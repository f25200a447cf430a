#include "device/graphs.hpp"

#include <algorithm>

#include "call/call.hpp"
#include "device/driver.hpp"
#include "device/kernels.hpp"
#include "device/process_memory.hpp"

namespace cuguard::preload {
namespace {

using Use = Graphs::Use;

Use kernel_use(CUgraphNode node, const CUDA_KERNEL_NODE_PARAMS& parameters) {
  auto* const function =
      parameters.func != nullptr ? parameters.func : reinterpret_cast<CUfunction>(parameters.kern);
  const track::Kernel* kernel = per_session<Kernels>().find(function);
  Use use{node, {}, {}};
  if (kernel == nullptr || kernel->is_vendors) return use;
  use.what = kernel->name;
  for (const track::Word& word :
       collect_words(*kernel, arguments_of(parameters.kernelParams, parameters.extra), true)) {
    if (cuda_pages.may_contain(word.value)) use.words.push_back(word);
  }
  return use;
}

Use copy_use(CUgraphNode node, const CUDA_MEMCPY3D& copy) {
  const auto word = [](CUmemorytype type, const void* host, CUdeviceptr device) {
    const std::uint64_t address = type == CU_MEMORYTYPE_HOST ? Address(host) : Address(device);
    return track::Word{type == CU_MEMORYTYPE_ARRAY ? 0 : address, 0, true};
  };
  return {node,
          {},
          {word(copy.dstMemoryType, copy.dstHost, copy.dstDevice),
           word(copy.srcMemoryType, copy.srcHost, copy.srcDevice)}};
}

// The nodes of a child graph count as the node that holds it, `parent`.
void scan_graph(CUgraph graph, CUgraphNode parent, std::vector<Use>& uses) {
  std::size_t count = 0;
  if (driver().cuGraphGetNodes(graph, nullptr, &count) != CUDA_SUCCESS || count == 0) return;
  std::vector<CUgraphNode> nodes(count);
  if (driver().cuGraphGetNodes(graph, nodes.data(), &count) != CUDA_SUCCESS) return;
  for (CUgraphNode node : nodes) {
    CUgraphNode owner = parent != nullptr ? parent : node;
    auto type = CU_GRAPH_NODE_TYPE_EMPTY;
    driver().cuGraphNodeGetType(node, &type);
    CUDA_KERNEL_NODE_PARAMS kernel{};
    CUDA_MEMCPY3D copy{};
    CUDA_MEMSET_NODE_PARAMS set{};
    CUgraph child = nullptr;
    if (type == CU_GRAPH_NODE_TYPE_KERNEL &&
        driver().cuGraphKernelNodeGetParams(node, &kernel) == CUDA_SUCCESS) {
      uses.push_back(kernel_use(owner, kernel));
    } else if (type == CU_GRAPH_NODE_TYPE_MEMCPY &&
               driver().cuGraphMemcpyNodeGetParams(node, &copy) == CUDA_SUCCESS) {
      uses.push_back(copy_use(owner, copy));
    } else if (type == CU_GRAPH_NODE_TYPE_MEMSET &&
               driver().cuGraphMemsetNodeGetParams(node, &set) == CUDA_SUCCESS) {
      uses.push_back({owner, {}, {{set.dst, 0, true}}});
    } else if (type == CU_GRAPH_NODE_TYPE_GRAPH &&
               driver().cuGraphChildGraphNodeGetGraph(node, &child) == CUDA_SUCCESS) {
      scan_graph(child, owner, uses);
    }
  }
}

std::optional<Finding> check_copy_node(const Use& use, track::Memory& memory) {
  for (const track::Word& word : use.words) {
    if (!memory.find(word.value)) continue;
    const track::Place place = locate(word.value, memory);
    if (place.where == track::Where::freed) {
      return use_after_free(place.block, "a copy or memset uses");
    }
  }
  return std::nullopt;
}

}  // namespace

void Graphs::scan(CUgraphExec executable, CUgraph graph) {
  Executable scanned;
  scan_graph(graph, nullptr, scanned.uses);
  (*executables_.lock())[executable] = std::move(scanned);
}

void Graphs::replace_node(CUgraphExec executable, CUgraphNode node,
                          const CUDA_KERNEL_NODE_PARAMS* kernel) {
  Use replacement = kernel != nullptr ? kernel_use(node, *kernel) : Use{node, {}, {}};
  const auto executables = executables_.lock();
  Executable& known = (*executables)[executable];
  // After an update from another graph the nodes have other handles, and any of them may be meant.
  if (std::erase_if(known.uses, [&](const Use& use) { return use.node == node; }) == 0) {
    known.uses.clear();
  }
  known.uses.push_back(std::move(replacement));
  known.sound_at.reset();
}

void Graphs::forget(CUgraphExec executable) { executables_->erase(executable); }

track::LaunchVerdict Graphs::check(CUgraphExec executable) {
  runtime::Session& session = runtime::Session::get();
  const std::uint64_t releases = session.tracker->blocks.releases();
  const auto executables = executables_.lock();
  const auto known = executables->find(executable);
  if (known == executables->end() || known->second.sound_at == releases) return {};

  ProcessMemory memory(session);
  track::LaunchVerdict verdict;
  for (const Use& use : known->second.uses) {
    if (use.what.empty()) {
      verdict.error = check_copy_node(use, memory);
    } else {
      track::LaunchVerdict launch =
          check_launch(use.what, use.words, track::Judge::freed_memory, memory);
      verdict.error = std::move(launch.error);
      if (launch.suspect) verdict.suspect = std::move(launch.suspect);
    }
    if (!verdict.error) continue;
    verdict.error->with_flag(Fact::is_in_graph);
    return verdict;
  }
  known->second.sound_at = releases;
  return verdict;
}

}  // namespace cuguard::preload
