// Lost against reachable, and copies against the blocks of the host's heap.

#include <cudnn.h>
#include <malloc.h>
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>
#include <future>
#include <map>
#include <memory>
#include <thread>
#include <vector>

#include "scenario.hpp"

namespace {

struct Node {
  Node* next = nullptr;
  char* block = nullptr;
};

char* kept_block;
void* kept_pointer;

void download(void* host, std::size_t bytes) {
  const Array<char> device(bytes);
  CHECK(cudaMemcpy(host, device, bytes, cudaMemcpyDeviceToHost) == cudaSuccess);
}

char* table_of(const std::vector<char*>& entries, std::size_t bytes) {
  char* table = allocate(bytes);
  CHECK(cudaMemcpy(table, entries.data(), entries.size() * sizeof(char*), cudaMemcpyHostToDevice) == cudaSuccess);
  return table;
}

}  // namespace

SCENARIO(only_the_overwritten_pointers_are_lost) {         // options: --leak-check lost
  for (int i = 0; i < 5; ++i) kept_block = allocate(100);  // => leak bytes=400 count=4
}

SCENARIO(lost_and_reachable_blocks_of_a_site_are_two_findings) {  // options: --host-heap
  for (int i = 0; i < 5; ++i) kept_block = allocate(100);         // => leak findings=2
}

SCENARIO(a_lost_ring_keeps_nothing) {             // options: --leak-check lost
  auto* first = new Node{new Node, allocate(8)};  // => leak
  first->next->next = first;
}

SCENARIO(a_freed_owner_keeps_nothing_even_if_it_is_pointed_to) {  // options: --leak-check lost
  auto* owners = new Node[8];
  owners[7].block = allocate(8);  // => leak
  kept_pointer = owners;
  delete[] owners;
}

SCENARIO(a_new_block_does_not_inherit_the_pointers_of_an_old_one) {  // options: --leak-check lost
  auto* owners = static_cast<Node*>(std::malloc(8 * sizeof(Node)));
  owners[7].block = allocate(8);  // => leak
  std::free(owners);
  kept_pointer = std::malloc(8 * sizeof(Node));
}

SCENARIO(what_a_lost_table_points_to_is_lost) {  // options: --leak-check lost
  char* entry = allocate(8);                     // => leak
  table_of({entry}, 64);                         // => leak
}

SCENARIO(a_kernels_arguments_keep_nothing) {  // options: --leak-check lost
  char* block = allocate(32);                 // => leak
  write_bytes<<<1, 32>>>(block, 32);
  CHECK(cudaDeviceSynchronize() == cudaSuccess);
}

SCENARIO(handles_are_lost_although_their_libraries_know_them) {  // options: --leak-check lost
  cudaStream_t stream = nullptr;
  cudaEvent_t event = nullptr;
  cudnnHandle_t cudnn = nullptr;
  void* pinned = nullptr;
  cudaStreamCreate(&stream);   // => leak
  cudaEventCreate(&event);     // => leak
  cudnnCreate(&cudnn);         // => leak
  cudaMallocHost(&pinned, 8);  // => leak
  cudaEventRecord(event, stream);
  cudnnSetStream(cudnn, stream);
}

SCENARIO(a_thread_that_has_ended_keeps_nothing) {  // options: --leak-check lost
  std::thread([] {
    static thread_local char* block;
    block = allocate(8);  // => leak
    CHECK(block != nullptr);
  }).join();
}

SCENARIO(what_is_lost_at_a_sudden_exit_is_a_leak) {  // options: --leak-check lost
  std::thread([] { allocate(8); }).join();           // => leak bytes=8
  char* volatile in_use = allocate(16);
  _exit(in_use == nullptr ? 1 : 0);
}

SCENARIO(a_long_list_keeps_its_last_block) {  // options: --leak-check lost
  auto* list = new Node{nullptr, allocate(8)};
  for (int i = 0; i < 100'000; ++i) list = new Node{list};
  kept_pointer = list;
}

SCENARIO(a_static_container_keeps_its_blocks) {  // options: --leak-check lost
  static std::map<int, std::vector<char*>> cache;
  for (int i = 0; i < 50; ++i) cache[i % 7].push_back(allocate(8));
}

SCENARIO(a_pointer_into_a_block_keeps_it) {  // options: --leak-check lost
  auto* owners = new Node[10'000];
  owners[0].block = allocate(1000) + 999;
  kept_pointer = &owners[9'999];
}

SCENARIO(thread_local_storage_keeps_blocks) {  // options: --leak-check lost
  static thread_local char* block;
  block = allocate(8);
  pthread_key_t key{};
  CHECK(block != nullptr && pthread_key_create(&key, nullptr) == 0 && pthread_setspecific(key, allocate(8)) == 0);
}

SCENARIO(running_threads_keep_their_blocks) {  // options: --leak-check lost
  std::promise<void> ready;
  std::thread([&] {
    static thread_local char* in_variable;
    in_variable = allocate(8);
    const auto on_heap = std::make_unique<Node>(Node{nullptr, allocate(8)});
    char* volatile on_stack = allocate(8);
    ready.set_value();
    while (on_stack != in_variable) pause();
  }).detach();
  ready.get_future().wait();
}

SCENARIO(the_frames_that_call_exit_keep_their_blocks) {  // options: --leak-check lost
  char* volatile block = allocate(8);
  // NOLINTNEXTLINE(concurrency-mt-unsafe): there is one thread.
  std::exit(block == nullptr ? 1 : 0);
}

SCENARIO(a_mapping_keeps_blocks) {  // options: --leak-check lost
  const std::size_t size = std::size_t{1} << 30;
  auto* arena =
      static_cast<char**>(mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0));
  CHECK(arena != MAP_FAILED && mprotect(arena + 512, 4096, PROT_NONE) == 0);
  arena[size / sizeof(char*) - 1] = allocate(8);
  kept_pointer = arena;
}

SCENARIO(tables_in_cudas_memory_keep_blocks) {  // options: --leak-check lost
  char** pinned = nullptr;
  char** managed = nullptr;
  CHECK(cudaMallocHost(&pinned, 64) == cudaSuccess && cudaMallocManaged(&managed, 64) == cudaSuccess);
  managed[1] = table_of({nullptr, table_of({allocate(8)}, 8)}, 64);
  pinned[3] = reinterpret_cast<char*>(managed);
  kept_pointer = pinned;
}

SCENARIO(a_handle_keeps_its_stream) {  // options: --leak-check lost
  static cudnnHandle_t cudnn;
  cudaStream_t stream = nullptr;
  CHECK(cudaStreamCreate(&stream) == cudaSuccess);
  CHECK(cudnnCreate(&cudnn) == CUDNN_STATUS_SUCCESS && cudnnSetStream(cudnn, stream) == CUDNN_STATUS_SUCCESS);
}

SCENARIO(a_kept_block_stays_kept_after_a_reset) {  // options: --leak-check lost
  kept_block = allocate(8);
  CHECK(cudaDeviceReset() == cudaSuccess);
}

SCENARIO(a_download_one_byte_past_its_host_block) {  // options: --host-heap
  std::vector<char> host(1001);                      // => made
  download(host.data() + 1, 1001);                   // => out-of-bounds
}

SCENARIO(the_last_row_of_a_copy_is_past_its_host_block) {  // options: --host-heap
  const Array<char> device(400);
  const auto host = std::make_unique<char[]>(3 * 128 + 99);                    // => made
  cudaMemcpy2D(device, 100, host.get(), 128, 100, 4, cudaMemcpyHostToDevice);  // => out-of-bounds
}

SCENARIO(an_upload_from_a_deleted_array) {  // options: --host-heap
  const Array<char> device(64);
  char* host = new char[64];  // => made
  kept_block = host;
  delete[] host;                                                           // => released
  cudaMemcpyAsync(device, kept_block + 8, 8, cudaMemcpyDefault, nullptr);  // => use-after-free
}

SCENARIO(an_upload_from_the_middle_of_a_large_freed_block) {  // options: --host-heap
  const Array<char> device(64);
  kept_block = new char[100'000];                                      // => made
  delete[] kept_block;                                                 // => released
  cudaMemcpy(device, kept_block + 50'000, 8, cudaMemcpyHostToDevice);  // => use-after-free
}

SCENARIO(an_upload_from_where_a_block_was_before_realloc) {  // options: --host-heap
  const Array<char> device(64);
  // The loader may allocate in a function's first call, and would be given the same address.
  cudaMemcpy(device, device + 32, 1, cudaMemcpyDeviceToDevice);
  kept_pointer = std::malloc(24);  // => made
  const std::vector<std::vector<char>> neighbours(64, std::vector<char>(24));
  void* moved = std::realloc(kept_pointer, 1 << 20);  // => released
  // NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it is the bug.
  cudaMemcpy(device, kept_pointer, 24, cudaMemcpyHostToDevice);  // => use-after-free
  std::free(moved);
}

SCENARIO(copies_that_just_fit_their_host_blocks) {  // options: --host-heap
  for (const std::size_t size : {1, 31, 32, 511, 512, 8191, 8192, 1 << 17, 1 << 21}) {
    std::vector<char> host(size);
    download(host.data(), size);
    download(host.data() + size - 1, 1);
  }
  const Array<char> device(400);
  const auto rows = std::make_unique<char[]>(3 * 128 + 100);
  CHECK(cudaMemcpy2D(device, 100, rows.get(), 128, 100, 4, cudaMemcpyHostToDevice) == cudaSuccess);
  void* block = std::realloc(std::calloc(10, 10), 500);
  download(block, 500);
  download(block, malloc_usable_size(block));
  std::free(block);
}

SCENARIO(a_mapping_or_a_stack_where_a_freed_block_was) {  // options: --host-heap
  const std::size_t size = std::size_t{40} << 20;
  kept_pointer = std::malloc(size);
  std::free(kept_pointer);
  void* pages = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  download(static_cast<char*>(pages) + size / 2, 64);
  munmap(pages, size);
  std::thread([] {
    char on_stack[64];
    download(on_stack, sizeof on_stack);
  }).join();
}
