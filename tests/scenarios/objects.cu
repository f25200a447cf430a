// Streams, events, arrays, textures, graphs, pools and IPC.

#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cstdlib>

#include "scenario.hpp"

namespace {

struct Objects {
  cudaStream_t stream = nullptr;
  cudaEvent_t event = nullptr;
  cudaArray_t array = nullptr;
  cudaTextureObject_t texture = 0;
  cudaSurfaceObject_t surface = 0;
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  cudaMemPool_t pool = nullptr;

  cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
  cudaResourceDesc backing{};
  cudaTextureDesc sampling{};
  cudaMemPoolProps properties{};

  Objects() {
    properties.allocType = cudaMemAllocationTypePinned;
    properties.location.type = cudaMemLocationTypeDevice;
  }

  void create() {
    cudaStreamCreate(&stream);
    cudaEventCreate(&event);
    cudaMallocArray(&array, &format, 8, 8, cudaArraySurfaceLoadStore);
    backing.res.array.array = array;
    cudaCreateTextureObject(&texture, &backing, &sampling, nullptr);
    cudaCreateSurfaceObject(&surface, &backing);
    cudaGraphCreate(&graph, 0);
    cudaGraphInstantiate(&executable, graph);
    cudaMemPoolCreate(&pool, &properties);
    CHECK(cudaGetLastError() == cudaSuccess);
  }

  void destroy() const {
    cudaMemPoolDestroy(pool);
    cudaGraphExecDestroy(executable);
    cudaGraphDestroy(graph);
    cudaDestroySurfaceObject(surface);
    cudaDestroyTextureObject(texture);
    cudaFreeArray(array);
    cudaEventDestroy(event);
    cudaStreamDestroy(stream);
    CHECK(cudaGetLastError() == cudaSuccess);
  }
};

// NOLINTNEXTLINE(concurrency-mt-unsafe): a forked child has one thread.
[[noreturn]] void end_child() { std::exit(0); }

// Gives `use` memory that a parent process has exported. CUDA starts only after the fork.
void with_imported_memory(void (*use)(const cudaIpcMemHandle_t&)) {
  std::array<int, 2> ends{};
  cudaIpcMemHandle_t handle{};
  CHECK(pipe(ends.data()) == 0);
  if (fork() == 0) {
    CHECK(read(ends[0], &handle, sizeof handle) == sizeof handle);
    use(handle);
    end_child();
  }
  char* block = allocate(1000);
  CHECK(cudaIpcGetMemHandle(&handle, block) == cudaSuccess);
  CHECK(write(ends[1], &handle, sizeof handle) == sizeof handle);
  int status = 0;
  CHECK(wait(&status) > 0 && status == 0);
  cudaFree(block);
}

}  // namespace

SCENARIO(every_kind_of_object_leaks) {
  Objects o;
  cudaStreamCreateWithPriority(&o.stream, 0, 0);                          // => leak count=1
  cudaEventCreateWithFlags(&o.event, cudaEventDisableTiming);             // => leak count=1
  cudaMallocArray(&o.array, &o.format, 8, 8, cudaArraySurfaceLoadStore);  // => leak bytes=256
  o.backing.res.array.array = o.array;
  cudaCreateTextureObject(&o.texture, &o.backing, &o.sampling, nullptr);  // => leak count=1
  cudaCreateSurfaceObject(&o.surface, &o.backing);                        // => leak count=1
  cudaGraphCreate(&o.graph, 0);                                           // => leak count=1
  cudaGraphInstantiate(&o.executable, o.graph);                           // => leak count=1
  cudaMemPoolCreate(&o.pool, &o.properties);                              // => leak count=1
}

SCENARIO(handles_are_reused_round_after_round) {
  for (int round = 0; round < 5; ++round) {
    Objects o;
    o.create();
    CHECK(cudaEventRecord(o.event, o.stream) == cudaSuccess && cudaGraphLaunch(o.executable, o.stream) == cudaSuccess);
    CHECK(cudaStreamSynchronize(cudaStreamPerThread) == cudaSuccess && cudaStreamSynchronize(o.stream) == cudaSuccess);
    o.destroy();
  }
}

SCENARIO(every_kind_of_object_destroyed_twice) {
  Objects o;
  o.create();                           // => made
  o.destroy();                          // => released
  cudaStreamDestroy(o.stream);          // => double-free
  cudaEventDestroy(o.event);            // => double-free
  cudaFreeArray(o.array);               // => double-free
  cudaDestroyTextureObject(o.texture);  // => double-free
  cudaDestroySurfaceObject(o.surface);  // => double-free
  cudaGraphDestroy(o.graph);            // => double-free
  cudaGraphExecDestroy(o.executable);   // => double-free
  cudaMemPoolDestroy(o.pool);           // => double-free
  cuStreamDestroy(o.stream);            // => double-free
}

SCENARIO(every_kind_of_object_used_after_its_end) {
  Objects o;
  void* p = nullptr;
  std::array<float, 8> row{};
  o.create();                                                                    // => made
  o.destroy();                                                                   // => released
  write_bytes<<<1, 1, 0, o.stream>>>(nullptr, 0);                                // => use-after-free
  cuStreamSynchronize(o.stream);                                                 // => use-after-free
  cudaEventRecord(o.event);                                                      // => use-after-free
  cudaMemcpy2DToArray(o.array, 0, 0, row.data(), 32, 32, 1, cudaMemcpyDefault);  // => use-after-free
  cudaCreateSurfaceObject(&o.surface, &o.backing);                               // => use-after-free
  cudaGetTextureObjectResourceDesc(&o.backing, o.texture);                       // => use-after-free
  cudaGraphLaunch(o.executable, nullptr);                                        // => use-after-free
  cudaGraphInstantiate(&o.executable, o.graph);                                  // => use-after-free
  cudaMallocFromPoolAsync(&p, 8, o.pool, nullptr);                               // => use-after-free
}

SCENARIO(stream_destroyed_after_reset) {
  cudaStream_t stream = nullptr;
  cudaStreamCreate(&stream);  // => made
  cudaDeviceReset();          // => released
  cudaStreamDestroy(stream);  // => double-free
}

SCENARIO(imported_memory_has_its_true_size) {
  with_imported_memory([](const cudaIpcMemHandle_t& handle) {
    void* p = nullptr;
    CUdeviceptr base = 0;
    size_t size = 0;
    CHECK(cudaIpcOpenMemHandle(&p, handle, cudaIpcMemLazyEnablePeerAccess) == cudaSuccess);
    CHECK(cuMemGetAddressRange(&base, &size, address_of(p)) == CUDA_SUCCESS && size == 1000);
    CHECK(cudaMemset(p, 0, 1000) == cudaSuccess && cudaIpcCloseMemHandle(p) == cudaSuccess);
  });
}

SCENARIO(imported_memory_misused) {
  with_imported_memory([](const cudaIpcMemHandle_t& handle) {
    void* p = nullptr;
    cudaIpcOpenMemHandle(&p, handle, cudaIpcMemLazyEnablePeerAccess);  // => made
    cudaIpcCloseMemHandle(p);                                          // => released
    cudaMemset(p, 0, 8);                                               // => use-after-free
    cudaIpcCloseMemHandle(p);                                          // => double-free
    cudaIpcOpenMemHandle(&p, handle, cudaIpcMemLazyEnablePeerAccess);  // => leak bytes=1000
  });
}

SCENARIO(forked_child_uses_cuda) {
  char* block = allocate(8);
  if (fork() == 0) {
    write_bytes<<<1, 1>>>(block, 1);  // => fork-use
    cudaMemset(block, 0, 8);
    end_child();
  }
  wait(nullptr);
  cudaFree(block);
}

SCENARIO(forked_child_only_tears_down) {
  Objects o;
  char* block = allocate(8);
  cudaStreamCreate(&o.stream);
  const bool is_child = fork() == 0;
  wait(nullptr);
  cudaDeviceSynchronize();
  cudaStreamDestroy(o.stream);
  cudaFree(block);
  if (is_child) end_child();
}

static struct Global {
  char* block = nullptr;
  cudaEvent_t event = nullptr;
  ~Global() {
    if (block == nullptr) return;
    cudaFree(block);
    cudaEventDestroy(event);
  }
} global;

SCENARIO(global_destructor_is_late_but_no_leak) {
  global.block = allocate(8);      // => made
  cudaEventCreate(&global.event);  // => made
}
