// The work that streams are given, and the graphs that hold it. It is done as soon as it is queued.
#pragma once

#include "sim/state.hpp"

namespace cuguard::sim {

// A launch's arguments, laid out as its kernel takes them.
struct Arguments {
  std::string bytes;
  std::vector<void*> each;
};

struct Work {
  CUgraphNodeParams description{};
  std::function<void()> run = {};  // On the locked state. Host functions have none.
  std::shared_ptr<const Arguments> arguments = {};  // What the description points at.
};

struct Graph;

struct Node : Object {
  void release(State& state) override;

  Work work;  // That of a child graph names a copy, which belongs to the node.
  Graph* graph = nullptr;
  std::vector<Node*> dependencies;
  const Node* original = nullptr;  // If it is in a clone.
};

struct Stream;

struct Graph : Object {
  void release(State& state) override;
  // Returns the error that the work would give.
  CUresult add(State& state, const CUgraphNodeParams& description, std::vector<Node*> after,
               Node** added);
  Graph& clone(State& state) const;
  // Each after those that it depends on. Nodes in a circle are left out.
  [[nodiscard]] std::vector<Node*> in_order() const;
  void end_capture(State& state);

  std::vector<Node*> nodes;
  std::vector<Stream*> capturing;  // The streams whose work it is recording.
  std::uint64_t capture_id = 0;
};

struct Stream : Object {
  static constexpr int kGreatestPriority = -5;
  static inline constinit std::uint64_t made = 0;

  void release(State& state) override;
  void join_capture(State& state, Graph& graph);

  std::uint64_t id = ++made;
  unsigned flags = 0;
  int priority = 0;
  std::map<CUstreamAttrID, CUstreamAttrValue> attributes;
  Graph* capture = nullptr;
  std::vector<Node*> last_nodes;  // What the next one in the capture will depend on.
};

// A call that names a stream or an event needs no current context: while this lives, its own is.
class ContextScope {
 public:
  explicit ContextScope(const void* handle);
  ~ContextScope() {
    if (is_pushed_) context_stack().pop_back();
  }
  ContextScope(const ContextScope&) = delete;
  ContextScope& operator=(const ContextScope&) = delete;

 private:
  bool is_pushed_ = false;
};

// Every default stream of a thread is the same one.
CUresult with_stream(CUstream handle, const std::function<CUresult(State&, Stream&)>& body);

CUgraphNodeParams describe(CUgraphNodeType type);
CUgraphNodeParams describe_launch(const CUDA_KERNEL_NODE_PARAMS& launch);
CUgraphNodeParams describe_copy(const CUDA_MEMCPY3D& copy);
CUgraphNodeParams describe_memset(const CUDA_MEMSET_NODE_PARAMS& set);
CUgraphNodeParams describe_host_call(const CUDA_HOST_NODE_PARAMS& call);
CUgraphNodeParams describe_child(CUgraph graph);
CUgraphNodeParams describe_event(CUgraphNodeType type, CUevent event);

// These complete the work from its description, or return the error that it would give.
CUresult prepare(State& state, Work& work);
CUresult prepare_launch(State& state, Work& work);
CUresult prepare_copy(State& state, Work& work);
CUresult prepare_memset(State& state, Work& work);
CUresult prepare_record(State& state, Work& work);

// These take the lock themselves.
CUresult perform(const Work& work);
// Does the work, or adds it to the stream's capture.
CUresult submit(CUstream stream, const CUgraphNodeParams& description);

// Nothing if any handle is not that of a node.
std::optional<std::vector<Node*>> nodes_behind(State& state, const CUgraphNode* handles,
                                               std::size_t count);

}  // namespace cuguard::sim
