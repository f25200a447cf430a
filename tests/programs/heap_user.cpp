// Uses the host's heap in the ways that --host-heap must follow. Its arguments name the steps.

#include <cuda_runtime_api.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <malloc.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <cstdio>
#include <cuguard/cuguard.hpp>
#include <functional>
#include <map>
#include <thread>
#include <utility>

namespace {

void* allocate(std::size_t bytes) {
  void* block = nullptr;
  cudaMalloc(&block, bytes);
  return block;
}

void lose(std::size_t bytes) {
  std::thread([=] { allocate(bytes); }).join();
}

struct alignas(128) Wide {
  std::array<void*, 32> slots;
};
constexpr std::size_t kSize = sizeof(Wide);

struct Form {
  std::function<void*()> make;
  std::function<void(void*)> release = std::free;
};

const std::vector<Form> kForms{
    {[] { return std::malloc(kSize); }},
    {[] { return std::calloc(kSize, 1); }},
    {[] { return std::realloc(std::malloc(1), kSize); }},
    {[] { return reallocarray(nullptr, kSize, 1); }},
    {[] { return std::aligned_alloc(128, kSize); }},
    {[] { return memalign(128, kSize); }},
    {[] {
      void* memory = nullptr;
      return posix_memalign(&memory, 128, kSize) == 0 ? memory : nullptr;
    }},
    {[] { return ::operator new(kSize); }, [](void* memory) { ::operator delete(memory); }},
    {[] { return new (std::nothrow) char[kSize]; },
     [](void* memory) { delete[] static_cast<char*>(memory); }},
    {[] { return new Wide; }, [](void* memory) { delete static_cast<Wide*>(memory); }},
    {[] { return new Wide[1]; }, [](void* memory) { delete[] static_cast<Wide*>(memory); }},
};

std::vector<void*> owners;

void keep() {
  for (const Form& form : kForms) {
    void* owner = owners.emplace_back(form.make());  // => owner
    static_cast<void**>(owner)[31] = allocate(1);
  }
  lose(1000);
}

// Prints how many copies were found to be too long, and to come too late.
void copy() {
  void* device = allocate(kSize + 1);
  std::array<std::size_t, 2> found{};
  for (const Form& form : kForms) {
    const cuguard::Checkpoint start;
    void* host = form.make();
    cudaMemcpy(device, host, kSize, cudaMemcpyHostToDevice);
    cudaMemcpy(device, host, kSize + 1, cudaMemcpyHostToDevice);
    found[0] += start.expect("out-of-bounds");
    form.release(host);
    cudaMemcpy(device, host, 1, cudaMemcpyHostToDevice);
    found[1] += start.expect("use-after-free");
  }
  std::printf("%zu %zu\n", found[0], found[1]);
  cudaFree(device);
}

void run_out_of_memory() {
  static bool was_handled = false;
  std::set_new_handler([] {
    was_handled = true;
    std::set_new_handler(nullptr);
  });
  const volatile std::size_t too_much = std::size_t{1} << 60;
  void* owner = owners.emplace_back(std::calloc(1, kSize));
  *static_cast<void**>(owner) = allocate(1);
  try {
    owners.push_back(std::realloc(owner, too_much));
    owners.push_back(::operator new(too_much));
  } catch (const std::bad_alloc&) {
    std::puts(was_handled ? "handled and thrown" : "thrown");
  }
}

// Nothing is lost, although the only pointers are always on the move. No wait is interrupted.
void check_beside_busy_threads() {
  std::atomic<bool> is_done = false;
  std::atomic<int> interruptions = 0;
  const cuguard::Checkpoint start;
  std::vector<std::jthread> threads;
  for (int i = 0; i < 3; ++i) {
    threads.emplace_back([&] {
      auto* owner = static_cast<void**>(std::malloc(8));
      *owner = allocate(8);
      for (std::size_t round = 0; !is_done; ++round) {
        owner = static_cast<void**>(std::realloc(owner, 8 << round % 16));
        if (round % 64 == 0) cudaFree(std::exchange(*owner, allocate(8)));
      }
      cudaFree(*owner);
      std::free(owner);
    });
  }
  threads.emplace_back([&] {
    const int nothing = epoll_create1(0);
    for (epoll_event event{}; !is_done;) interruptions += epoll_wait(nothing, &event, 1, 5) < 0;
  });
  threads.emplace_back([&] {
    while (!is_done) std::thread([] { usleep(2000); }).join();
  });
  for (int round = 0; round < 100; ++round) {
    usleep(200);
    start.claim_leaks();
  }
  is_done = true;
  std::printf("%d interruptions, %s\n", interruptions.load(),
              waitpid(-1, nullptr, WNOHANG | __WALL) < 0 ? "no child" : "a child");
}

void forbid_ptrace() {
  std::array<sock_filter, 4> rules{{BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
                                    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_ptrace, 0, 1),
                                    BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
                                    BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)}};
  const sock_fprog program{rules.size(), rules.data()};
  prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
  prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program);
}

void exit_from_a_handler() {
  std::signal(SIGTERM, [](int /*signal*/) { _exit(0); });
  std::raise(SIGTERM);
}

void exit_from_a_handler_while_idle() {
  std::signal(SIGALRM, [](int /*signal*/) { _exit(0); });
  ualarm(200'000, 0);
  pause();
}

void keep_in_a_table() {
  void* entry = allocate(1);
  cudaMemcpy(owners.emplace_back(allocate(8)), &entry, 8, cudaMemcpyHostToDevice);
}

// The child of a vfork ends in its parent's memory.
void fail_to_spawn() {
  // NOLINTNEXTLINE(clang-analyzer-security.insecureAPI.vfork): it is what is tested.
  if (vfork() == 0) _exit(0);
  wait(nullptr);
}

const std::map<std::string, std::function<void()>> kSteps{
    {"keep", keep},
    {"copy", copy},
    {"out-of-memory", run_out_of_memory},
    {"busy", check_beside_busy_threads},
    {"forbid-ptrace", forbid_ptrace},
    {"thread", [] { std::thread(pause).detach(); }},
    {"exit-in-handler", exit_from_a_handler},
    {"exit-when-idle", exit_from_a_handler_while_idle},
    {"table", [] { std::thread(keep_in_a_table).join(); }},
    {"vfork", fail_to_spawn},
};

}  // namespace

int main(int argc, char** argv) {
  for (int i = 1; i < argc; ++i) kSteps.at(argv[i])();
}
