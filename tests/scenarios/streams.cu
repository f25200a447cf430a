// Work on two streams that nothing orders, each beside the same work with an ordering.

#include <atomic>
#include <thread>
#include <utility>

#include "scenario.hpp"

namespace {

constexpr int kCount = 256;
constexpr size_t kBytes = kCount * sizeof(int);

class Event {
 public:
  explicit Event(unsigned flags = cudaEventDefault) { CHECK(cudaEventCreateWithFlags(&handle_, flags) == cudaSuccess); }
  Event(const Event&) = delete;
  Event& operator=(const Event&) = delete;
  ~Event() { cudaEventDestroy(handle_); }

  operator cudaEvent_t() const { return handle_; }

 private:
  cudaEvent_t handle_ = nullptr;
};

// Two streams, a block, and pinned memory for it.
struct Bench {
  Bench() { CHECK(cudaMallocHost(&host, kBytes) == cudaSuccess); }
  Bench(const Bench&) = delete;
  Bench& operator=(const Bench&) = delete;
  ~Bench() { CHECK(cudaDeviceSynchronize() == cudaSuccess && cudaFreeHost(host) == cudaSuccess); }

  void clear(cudaStream_t stream) const { CHECK(cudaMemsetAsync(block, 0, kBytes, stream) == cudaSuccess); }
  void download(cudaStream_t stream) const {
    CHECK(cudaMemcpyAsync(host, block, kBytes, cudaMemcpyDefault, stream) == cudaSuccess);
  }
  void make_second_wait() const {
    const Event event;
    CHECK(cudaEventRecord(event, first) == cudaSuccess && cudaStreamWaitEvent(second, event) == cudaSuccess);
  }

  Stream first;
  Stream second;
  Array<int> block{kCount};
  int* host = nullptr;
};

// It is captured from `stream` for as long as it has not been launched.
class Graph {
 public:
  Graph() { CHECK(cudaGraphCreate(&graph, 0) == cudaSuccess); }
  explicit Graph(cudaStream_t stream) : capturing_(stream) {
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal) == cudaSuccess);
  }
  Graph(const Graph&) = delete;
  Graph& operator=(const Graph&) = delete;
  ~Graph() {
    if (executable != nullptr) cudaGraphExecDestroy(executable);
    cudaGraphDestroy(graph);
  }

  void instantiate() {
    if (capturing_ != nullptr) CHECK(cudaStreamEndCapture(capturing_, &graph) == cudaSuccess);
    CHECK(cudaGraphInstantiate(&executable, graph) == cudaSuccess);
  }

  void launch(cudaStream_t stream) {
    if (executable == nullptr) instantiate();
    CHECK(cudaGraphLaunch(executable, stream) == cudaSuccess);
  }

  cudaGraphNode_t add_memset(void* target, const cudaGraphNode_t* after = nullptr) const {
    const cudaMemsetParams set{target, 0, 0, sizeof(int), kCount, 1};
    cudaGraphNode_t node = nullptr;
    CHECK(cudaGraphAddMemsetNode(&node, graph, after, after != nullptr ? 1 : 0, &set) == cudaSuccess);
    return node;
  }

  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;

 private:
  cudaStream_t capturing_ = nullptr;
};

__global__ void produce(int* out) { out[threadIdx.x] = 1; }
__global__ void consume(int* in, int* out) { *out = in[threadIdx.x]; }
__global__ void count_up(int* counter) { atomicAdd(counter, 1); }

struct View {
  long size;
  int* data;
};
__global__ void produce_in(View view) { view.data[threadIdx.x % view.size] = 1; }
__global__ void produce_either(int* one, int* other, bool is_other) { (is_other ? other : one)[threadIdx.x] = 1; }

struct Wishes {
  int mode;
  float factor;
};
__global__ void produce_if(int* one, int* other, bool is_wanted, Wishes wishes, int count) {
  const int index = static_cast<int>(threadIdx.x);
  if (is_wanted && index < count) one[index] = 1;
  if (wishes.mode == 2 && wishes.factor != 0) {
    for (int i = 0; i < count; ++i) other[i] += i;
  }
}

__global__ void produce_and_raise(int* out, volatile int* flag) {
  out[0] = 1;
  __threadfence();
  *flag = 1;
}

__global__ void wait_for(const volatile int* flag) {
  while (*flag == 0) continue;
}

}  // namespace

__constant__ int factors[kCount];

static __global__ void apply_factors(int* out) { out[threadIdx.x] = factors[threadIdx.x]; }

// Events and syncs.

SCENARIO(a_download_does_not_wait_for_its_kernel) {
  const Bench b;                                // => made
  produce<<<1, kCount, 0, b.first>>>(b.block);  // => raced
  b.download(b.second);                         // => stream-race
}

SCENARIO(races_are_not_looked_for_when_that_is_off) {  // options: --streams off
  const Bench b;
  b.clear(b.first);
  b.download(b.second);
}

SCENARIO(races_are_found_without_twins) {  // options: --passive
  const Bench b;
  produce_in<<<1, kCount, 0, b.first>>>({kCount, b.block});  // => raced
  b.download(b.second);                                      // => stream-race
}

SCENARIO(an_event_orders_even_once_it_is_destroyed) {
  const Bench b;
  b.clear(b.first);
  b.make_second_wait();
  b.download(b.second);
}

SCENARIO(an_event_stands_for_its_last_record) {
  const Bench b;
  const Stream third;
  const Event event;
  b.clear(b.first);  // => raced
  cudaEventRecord(event, b.first);
  cudaEventRecord(event, third);
  cudaStreamWaitEvent(b.second, event);
  b.download(b.second);  // => stream-race
}

SCENARIO(the_host_learns_of_completion_in_many_ways) {
  const Bench b;
  const Event start;
  const Event end;
  float time = 0;
  int value = 0;
  for (int way = 0; way < 9; ++way) {
    cudaEventRecord(start, b.first);
    b.clear(b.first);
    cudaEventRecord(end, b.first);
    if (way == 0) cudaStreamSynchronize(b.first);
    if (way == 1) cudaEventSynchronize(end);
    while (way == 2 && cudaStreamQuery(b.first) != cudaSuccess) continue;
    while (way == 3 && cudaEventQuery(end) != cudaSuccess) continue;
    while (way == 4 && cudaEventElapsedTime(&time, start, end) != cudaSuccess) continue;
    if (way == 5) cudaFree(allocate(8));
    if (way == 6) cudaMemcpyAsync(&value, b.block, sizeof value, cudaMemcpyDeviceToHost, b.first);
    if (way == 7) cudaMemcpyAsync(b.host, b.host + 1, sizeof value, cudaMemcpyHostToHost, b.first);
    if (way == 8) cudaDeviceSynchronize();
    b.download(b.second);
    cudaStreamSynchronize(b.second);
  }
}

SCENARIO(waiting_for_other_work_is_no_ordering) {
  const Bench b;
  const Event early;
  cudaEventRecord(early, b.first);
  b.clear(b.first);  // => raced
  cudaEventSynchronize(early);
  cudaStreamSynchronize(b.second);
  cudaStreamSynchronize(nullptr);
  cudaFree(nullptr);
  b.download(b.second);  // => stream-race
}

SCENARIO(destroying_a_stream_does_not_wait_for_it) {
  const Bench b;
  b.clear(Stream());     // => raced
  b.download(Stream());  // => stream-race
}

SCENARIO(a_missing_wait_in_a_loop_is_one_finding) {
  const Bench b;
  const Array<int> out(1);
  for (int round = 0; round < 5; ++round) {
    b.clear(b.first);                              // => raced
    consume<<<1, 1, 0, b.second>>>(b.block, out);  // => stream-race count=5
  }
}

// The default streams.

SCENARIO(a_launch_without_its_stream_is_one_finding) {
  const Bench b;
  b.clear(b.first);                 // => raced
  produce<<<1, kCount>>>(b.block);  // => stream-race
  b.download(b.first);
}

SCENARIO(a_memset_returns_before_it_is_done) {
  const Bench b;
  cudaMemset(b.block, 0, kBytes);  // => raced
  b.download(b.first);             // => stream-race
}

SCENARIO(a_blocking_copy_is_done_when_it_returns) {
  const Bench b;
  cudaMemcpy(b.block, b.host, kBytes, cudaMemcpyHostToDevice);
  b.download(b.first);
}

SCENARIO(any_work_on_the_legacy_stream_orders_blocking_streams) {
  const Bench b;
  const Stream one(cudaStreamDefault);
  const Event event;
  b.clear(one);
  cudaEventRecord(event, cudaStreamLegacy);
  b.download(cudaStreamPerThread);
  cudaStreamSynchronize(cudaStreamLegacy);
  b.clear(b.first);
}

SCENARIO(blocking_streams_do_not_wait_for_each_other) {
  const Bench b;
  const Stream one(cudaStreamDefault);
  b.clear(one);                     // => raced
  b.download(cudaStreamPerThread);  // => stream-race
}

SCENARIO(the_stream_zero_means_what_the_program_was_built_for) {
  const Bench b;
  const Stream blocking(cudaStreamDefault);
#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
  b.clear(nullptr);
#else
  std::thread([&] { b.clear(nullptr); }).join();
  b.clear(cudaStreamPerThread);
#endif
  b.download(blocking);  // => stream-race
}

SCENARIO(each_thread_has_a_default_stream_of_its_own) {
  const Bench b;
  b.clear(cudaStreamPerThread);                                  // => raced
  std::thread([&] { b.download(cudaStreamPerThread); }).join();  // => stream-race
}

SIMULATED_SCENARIO(each_device_has_its_own_legacy_stream_and_syncs) {
  const Bench b;
  b.clear(cudaStreamLegacy);  // => raced
  cudaSetDevice(1);
  cudaDeviceSynchronize();
  b.download(cudaStreamLegacy);  // => stream-race
  cudaDeviceSynchronize();
  cudaSetDevice(0);
}

SIMULATED_SCENARIO(events_and_peer_copies_order_two_devices) {
  const Bench b;
  const Event event;
  b.clear(b.first);
  cudaEventRecord(event, b.first);
  cudaSetDevice(1);
  const Stream remote;
  const Array<int> copy(kCount);
  cudaStreamWaitEvent(remote, event);
  b.clear(remote);
  CHECK(cudaMemcpyPeer(copy, 1, b.block, 0, kBytes) == cudaSuccess);
  cudaSetDevice(0);
}

// The bytes.

SCENARIO(boxes_race_only_where_their_rows_meet) {
  const Bench b;
  const auto box = [&](size_t x, size_t y, cudaStream_t stream) {
    const cudaPitchedPtr memory{b.block + y * 16 + x, 64, 64, 4};
    CHECK(cudaMemset3DAsync(memory, 0, {32, 2, 4}, stream) == cudaSuccess);
  };
  box(0, 0, b.first);
  box(8, 0, b.second);
  box(0, 2, b.second);
  box(8, 2, b.first);                              // => raced
  cudaMemsetAsync(b.block + 255, 0, 1, b.second);  // => stream-race
}

SCENARIO(a_pitched_block_is_whole_without_its_padding) {
  const Bench b;
  int* image = nullptr;
  size_t pitch = 0;
  cudaMallocPitch(&image, &pitch, 64, 16);
  produce<<<1, 16, 0, b.first>>>(image);  // => raced
  cudaMemset2DAsync(image + 8, pitch, 0, 32, 16, b.second);
  cudaMemcpy2DAsync(b.host, 64, image, pitch, 64, 16, cudaMemcpyDeviceToHost, b.second);  // => stream-race
  cudaFree(image);
}

SCENARIO(copies_race_in_an_array) {
  const Bench b;
  const cudaChannelFormatDesc bytes{8, 0, 0, 0, cudaChannelFormatKindUnsigned};
  cudaArray_t array = nullptr;
  cudaMallocArray(&array, &bytes, 64, 4);  // => made
  const auto upload = [&](size_t x, size_t y, cudaStream_t stream) {
    CHECK(cudaMemcpy2DToArrayAsync(array, x, y, b.host, 32, 32, 2, cudaMemcpyHostToDevice, stream) == cudaSuccess);
  };
  upload(0, 0, b.first);  // => raced
  upload(32, 0, b.second);
  upload(0, 2, b.second);
  upload(31, 1, b.second);  // => stream-race
  cudaFreeArray(array);
}

SCENARIO(pinned_memory_is_raced_for_too) {
  const Bench b;
  const Array<int> other(kCount);
  b.download(b.first);                                                       // => raced
  cudaMemcpyAsync(other, b.host, kBytes, cudaMemcpyHostToDevice, b.second);  // => stream-race
}

SCENARIO(constants_are_replaced_under_a_kernel) {
  const Bench b;
  apply_factors<<<1, kCount, 0, b.first>>>(b.block);  // => raced
  cudaMemcpyToSymbolAsync(factors, b.host, kBytes / 2, 0, cudaMemcpyHostToDevice, b.second);
  cudaMemcpyToSymbolAsync(factors, b.host, kBytes, 0, cudaMemcpyHostToDevice, b.second);  // => stream-race
}

SCENARIO(what_a_kernel_may_not_touch_is_no_error) {
  const Bench b;
  const Array<int> other(kCount);
  produce_either<<<1, kCount, 0, b.first>>>(b.block, other, true);
  b.download(b.second);
  produce<<<1, 1, 0, b.second>>>(other + 1);
}

SCENARIO(arguments_decide_what_a_kernel_touches) {
  const Bench b;
  const Array<int> other(kCount);
  produce_if<<<1, 1, 0, b.first>>>(b.block, other, false, {2, 1}, 1);
  produce_if<<<1, 1, 0, b.first>>>(other, b.block, true, {1, 1}, 1);
  produce_if<<<1, 1, 0, b.first>>>(other, b.block, true, {2, 0}, 1);
  produce_if<<<1, 1, 0, b.first>>>(other, b.block, true, {2, 1}, 0);
  b.download(b.second);
  cudaDeviceSynchronize();
  produce_if<<<1, 1, 0, b.first>>>(b.block, other, true, {2, 1}, 1);  // => raced
  b.download(b.second);                                               // => stream-race
  cudaMemsetAsync(other, 0, kBytes, nullptr);                         // => stream-race
}

SCENARIO(two_kernels_on_one_block_are_a_strict_warning) {  // options: --streams strict
  const Bench b;
  produce<<<1, 1, 0, b.first>>>(b.block);       // => raced
  produce<<<1, 1, 0, b.second>>>(b.block + 1);  // => stream-race warning=1
}

SCENARIO(atomics_race_only_with_the_end_of_their_block) {
  const Bench b;
  int* counter = nullptr;
  cudaMallocAsync(&counter, sizeof(int), b.first);
  b.make_second_wait();
  count_up<<<1, 1, 0, b.second>>>(counter);  // => raced
  cudaMemsetAsync(counter, 0, sizeof(int), b.first);
  cudaFreeAsync(counter, b.first);  // => stream-race
}

SCENARIO(a_stream_ordered_block_is_used_before_it_is_there) {
  const Bench b;
  int* block = nullptr;
  cudaMallocAsync(&block, kBytes, b.first);  // => raced
  cudaMemsetAsync(block, 0, 4, b.second);    // => stream-race
  cudaDeviceSynchronize();
  cudaFreeAsync(block, b.second);
}

// Orderings that cannot be followed.

SCENARIO(a_host_function_tells_only_of_the_work_before_it) {
  static std::atomic<bool> has_run;
  const Bench b;
  b.clear(b.first);
  cudaStreamAddCallback(
      b.first,
      [](cudaStream_t, cudaError_t status, void* flag) { *static_cast<std::atomic<bool>*>(flag) = status == cudaSuccess; },
      &has_run, 0);
  while (!has_run) std::this_thread::yield();
  b.download(b.second);
  cudaStreamSynchronize(b.second);
  cudaStreamSynchronize(b.first);
  b.clear(b.first);      // => raced
  b.download(b.second);  // => stream-race
}

GPU_SCENARIO(a_host_function_may_hold_its_stream_back) {
  std::atomic<bool> is_open = false;
  const Bench b;
  cudaLaunchHostFunc(
      b.first,
      [](void* flag) {
        while (!*static_cast<std::atomic<bool>*>(flag)) std::this_thread::yield();
      },
      &is_open);
  b.download(b.first);
  b.clear(b.second);
  cudaStreamSynchronize(b.second);
  is_open = true;
}

SCENARIO(a_value_that_a_stream_writes_may_be_polled) {
  const Bench b;
  *b.host = 0;
  b.clear(b.first);
  CHECK(cuStreamWriteValue32(b.first, address_of(b.host), 1, 0) == CUDA_SUCCESS);
  while (*static_cast<volatile int*>(b.host) == 0) continue;
  b.clear(b.second);
}

SCENARIO(a_stream_may_wait_for_a_value_that_a_memset_writes) {
  const Bench b;
  const Array<int> flag(1);
  b.clear(b.first);
  cudaMemsetAsync(flag, 1, 1, b.first);
  CHECK(cuStreamWaitValue32(b.second, address_of(flag), 1, CU_STREAM_WAIT_VALUE_EQ) == CUDA_SUCCESS);
  b.download(b.second);
}

SIMULATED_SCENARIO(an_ordering_that_is_not_modelled_is_no_error) {
  const Bench b;
  b.clear(b.first);
  cudaWaitExternalSemaphoresAsync(nullptr, nullptr, 0, b.second);  // => api-error
  b.download(b.second);
}

GPU_SCENARIO(a_stream_may_wait_for_a_value_that_later_work_writes) {
  const Bench b;
  const Array<int> flag(1);
  CHECK(cuStreamWaitValue32(b.first, address_of(flag), 1, CU_STREAM_WAIT_VALUE_GEQ) == CUDA_SUCCESS);
  b.download(b.first);
  b.clear(b.second);
  cudaMemsetAsync(flag, 1, sizeof(int), b.second);
  cudaStreamSynchronize(b.first);
  b.clear(b.first);      // => raced
  b.download(b.second);  // => stream-race
}

KERNEL_SCENARIO(a_kernel_may_wait_for_another) {
  const Bench b;
  const Array<int> flag(1);
  produce_and_raise<<<1, 1, 0, b.first>>>(b.block, flag);
  wait_for<<<1, 1, 0, b.second>>>(flag);
  b.download(b.second);
}

KERNEL_SCENARIO(a_flag_on_the_device_may_be_polled_by_copies) {
  const Bench b;
  const Array<int> flag(1);
  produce_and_raise<<<1, 1, 0, b.first>>>(b.block, flag);
  while (flag.at(0) == 0) continue;
  b.download(b.second);
}

SCENARIO(a_plain_store_to_pinned_memory_tells_only_of_earlier_work) {
  const Bench b;
  const Array<int> other(kCount);
  b.clear(b.first);
  produce_if<<<1, 1, 0, b.first>>>(b.host, other, true, {2, 1}, 1);  // => raced
  b.clear(b.second);
  cudaMemsetAsync(other, 0, kBytes, b.second);  // => stream-race
}

SCENARIO(a_flag_that_nothing_reads_orders_nothing) {
  const Bench b;
  const Array<int> flag(1);
  produce_and_raise<<<1, 1, 0, b.first>>>(b.block, flag);  // => raced
  b.download(b.second);                                    // => stream-race
}

GPU_SCENARIO(another_process_may_wait_for_an_exported_event) {
  const Bench b;
  const Event event(cudaEventInterprocess | cudaEventDisableTiming);
  cudaIpcEventHandle_t handle;
  b.clear(b.first);
  cudaEventRecord(event, b.first);
  CHECK(cudaIpcGetEventHandle(&handle, event) == cudaSuccess);
  b.download(b.second);
}

// Graphs.

SCENARIO(a_graph_races_when_it_is_launched) {
  const Bench b;
  Graph graph(b.second);
  produce<<<1, kCount, 0, b.second>>>(b.block);  // => raced
  graph.launch(b.first);
  graph.launch(b.second);
  b.download(b.first);  // => stream-race
}

SCENARIO(the_branches_of_a_capture_race) {
  const Bench b;
  const Event joined;
  Graph graph(b.first);
  b.clear(b.first);
  b.make_second_wait();
  b.clear(b.first);      // => raced
  b.download(b.second);  // => stream-race count=1
  cudaEventRecord(joined, b.second);
  cudaStreamWaitEvent(b.first, joined);
  b.clear(b.first);
  graph.launch(b.first);
  graph.launch(b.first);
}

SCENARIO(nodes_race_unless_there_is_a_path) {
  const Bench b;
  Graph graph;
  cudaGraphNode_t root = graph.add_memset(b.block);
  cudaGraphNode_t between = nullptr;
  cudaGraphAddEmptyNode(&between, graph.graph, &root, 1);
  graph.add_memset(b.block, &between);  // => raced
  graph.add_memset(b.block, &root);     // => stream-race
  graph.launch(b.first);
}

SCENARIO(a_graph_is_judged_as_it_is_launched) {
  const Bench b;
  const Array<int> other(kCount);
  Graph graph;
  graph.add_memset(b.block);
  cudaGraphNode_t moved = graph.add_memset(b.block);
  cudaGraphNode_t disabled = graph.add_memset(b.block);
  graph.instantiate();
  const cudaMemsetParams set{other, 0, 0, sizeof(int), kCount, 1};
  CHECK(cudaGraphExecMemsetNodeSetParams(graph.executable, moved, &set) == cudaSuccess);  // => raced
  CHECK(cudaGraphNodeSetEnabled(graph.executable, disabled, 0) == cudaSuccess);
  graph.launch(b.first);
  cudaMemsetAsync(other, 0, 4, b.second);  // => stream-race
}

SCENARIO(a_child_graph_is_ordered_as_one_node) {
  const Bench b;
  Graph graph;
  const Graph child;
  child.add_memset(b.block);
  cudaGraphNode_t node = graph.add_memset(b.block);
  CHECK(cudaGraphAddChildGraphNode(&node, graph.graph, &node, 1, child.graph) == cudaSuccess);
  graph.add_memset(b.block, &node);
  graph.launch(b.first);
  cudaGraphExecDestroy(std::exchange(graph.executable, nullptr));
  cudaGraphAddChildGraphNode(&node, graph.graph, nullptr, 0, child.graph);  // => stream-race
  graph.instantiate();
  graph.launch(b.first);
}

SCENARIO(a_graph_frees_its_block_beside_a_use) {
  const Bench b;
  const Event joined;
  int* block = nullptr;
  Graph graph(b.first);
  cudaMallocAsync(&block, kBytes, b.first);
  b.make_second_wait();
  produce<<<1, kCount, 0, b.second>>>(block);  // => raced
  cudaFreeAsync(block, b.first);               // => stream-race
  cudaEventRecord(joined, b.second);
  cudaStreamWaitEvent(b.first, joined);
  graph.launch(b.first);
}

SCENARIO(an_event_may_be_recorded_by_a_graph) {
  const Bench b;
  const Event event;
  Graph graph;
  cudaGraphNode_t node = graph.add_memset(b.block);
  CHECK(cudaGraphAddEventRecordNode(&node, graph.graph, &node, 1, event) == cudaSuccess);
  graph.launch(b.first);
  cudaStreamWaitEvent(b.second, event);
  b.download(b.second);
}
