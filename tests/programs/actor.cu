// Does what its arguments say, in order. The system tests compose programs from these steps.

#include <cuda_runtime.h>
#include <cuguard/cuguard.h>
#include <dlfcn.h>
#include <link.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <map>
#include <string>
#include <thread>
#include <vector>

namespace {

char** next_argument = nullptr;
char* last_block = nullptr;

const char* text() { return *next_argument++; }
int number() { return static_cast<int>(std::strtol(text(), nullptr, 10)); }

__global__ void touch(char* block) { *block = 1; }

__attribute__((always_inline)) inline void allocate_inlined(size_t bytes) {
  cudaMalloc(&last_block, bytes);  // => inlined
}

void leak() {
  allocate_inlined(number());  // => leak
}

void free_twice() {
  void* block = nullptr;
  cudaMalloc(&block, 8);
  cudaFree(block);
  cudaFree(block);  // => double-free
}

void overrun() {
  char* block = nullptr;
  cudaMalloc(&block, 8);
  touch<<<1, 1>>>(block + 8);
  cudaFree(block);
}

// Each number below 2^depth is reached through a stack of its own.
void on_path(unsigned path, int depth, const std::function<void()>& work) {
  if (depth == 0) {
    work();
    return;
  }
  if ((path & 1) != 0) on_path(path >> 1, depth - 1, work);
  if ((path & 1) == 0) on_path(path >> 1, depth - 1, work);
}

void leak_at_distinct_sites() {
  for (int site = number(); site-- > 0;) on_path(site, 16, [] { cudaMalloc(&last_block, 8); });
}

// Says how many findings are recorded, after each one is.
void find_for_ever() {
  for (unsigned count = 1;; ++count) {
    on_path(count, 20, free_twice);
    std::printf("%u\n", count);
    std::fflush(stdout);
  }
}

void grow(bool is_steady) {
  std::vector<void*> blocks(number());
  for (void*& block : blocks) {
    cudaMalloc(&block, 1024);  // => growth
    if (is_steady) cudaMemset(block, 0, 1024);
  }
  for (size_t i = 0; !is_steady && i < 10 * blocks.size(); ++i) cudaDeviceSynchronize();
  for (void* block : blocks) cudaFree(block);
}

// Adds a block and a stream for each line of its input, and says so.
void serve() {
  for (std::array<char, 16> line{}; std::fgets(line.data(), line.size(), stdin) != nullptr;) {
    cudaStream_t stream = nullptr;
    cudaMalloc(&last_block, 1024);  // => serve
    cudaStreamCreate(&stream);
    std::puts("served");
    std::fflush(stdout);
  }
}

void call_plugin(const char* path, const char* function) {
  void* plugin = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  if (plugin == nullptr) std::abort();
  reinterpret_cast<void (*)()>(dlsym(plugin, function))();
  dlclose(plugin);
}

void stress() {
  const char* plugin = text();
  std::array<std::atomic<char*>, 16> shared{};
  std::vector<std::thread> threads(64);
  for (size_t id = 0; id < threads.size(); ++id) {
    threads[id] = std::thread([&, id] {
      for (size_t round = 0; round < 100; ++round) {
        char* block = nullptr;
        cudaMalloc(&block, 64 + round * id);
        touch<<<1, 1>>>(block);
        cudaFree(shared[(id + round) % shared.size()].exchange(block));
        if (id % 16 == 0 && round % 10 == 0) call_plugin(plugin, "work_in_plugin");
        if (id % 16 == 1 && round % 10 == 0 && fork() == 0) {
          _exit(cudaFree(nullptr) == cudaSuccess ? 1 : 0);
        }
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
  for (std::atomic<char*>& block : shared) cudaFree(block);
  for (int status = 0; wait(&status) > 0;) {
    if (status != 0) std::abort();
  }
}

// Each dlclose makes cuguard walk the loader's list, which the children then do too.
void fork_beside_dlclose() {
  std::atomic<bool> is_done{false};
  std::thread closer([&] {
    while (!is_done) dlclose(dlopen(nullptr, RTLD_LAZY));
  });
  for (int round = 0; round < 200; ++round) {
    if (fork() == 0) {
      alarm(10);
      _exit(dl_iterate_phdr(
          [](dl_phdr_info* /*module*/, size_t /*size*/, void* /*data*/) { return 0; }, nullptr));
    }
    int status = 0;
    if (wait(&status) < 0 || status != 0) std::abort();
  }
  is_done = true;
  closer.join();
}

void handle_faults() {
  std::signal(SIGSEGV,
              [](int /*signal*/) { _exit(write(STDOUT_FILENO, "handled\n", 8) == 8 ? 42 : 1); });
}

// NOLINTNEXTLINE(concurrency-mt-unsafe): only the thread that reads the script calls it.
[[noreturn]] void leave(int status) { std::exit(status); }

void fork_here() {
  if (fork() == 0) return;
  wait(nullptr);
  leave(0);
}

void leak_on_rank() {
  const char* rank = std::getenv("OMPI_COMM_WORLD_RANK");
  const std::string wanted = text();
  if (rank != nullptr && rank == wanted) cudaMallocHost(&last_block, 77);  // => one-rank
}

const std::map<std::string, std::function<void()>> kSteps{
    {"leak", leak},
    {"leak-sites", leak_at_distinct_sites},
    {"leak-deep", [] { on_path(0, number(), [] { cudaMalloc(&last_block, 8); }); }},
    {"leak-on-rank", leak_on_rank},
    {"free", [] { cudaFree(last_block); }},
    {"free-twice", free_twice},
    {"overrun", overrun},
    {"name", [] { cuguard_name(last_block, text()); }},
    {"too-much", [] { cudaMalloc(&last_block, size_t{1} << 45); }},
    {"pool", [] { cudaMallocAsync(&last_block, number(), nullptr); }},
    {"unmodelled", [] { cudaDeviceFlushGPUDirectRDMAWrites({}, {}); }},
    {"read", [] { std::printf("%d\n", *last_block); }},  // => read
    {"grow", [] { grow(true); }},
    {"burst", [] { grow(false); }},
    {"serve", serve},
    {"find-for-ever", find_for_ever},
    {"stress", stress},
    {"plugin", [] { call_plugin(text(), "leak_in_plugin"); }},
    {"handle-faults", handle_faults},
    {"fork", fork_here},
    {"fork-beside-dlclose", fork_beside_dlclose},
    {"chdir", [] { std::printf("%d\n", chdir(text())); }},
    {"say", [] { std::puts(text()); }},
    {"raise", [] { std::raise(number()); }},
    {"exit", [] { leave(number()); }},
    {"_exit", [] { _exit(number()); }},
};

}  // namespace

int main(int /*argc*/, char** argv) {
  for (next_argument = argv + 1; *next_argument != nullptr;) kSteps.at(text())();
}
