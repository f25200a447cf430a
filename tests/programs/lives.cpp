// One unusual way for a process to live or end, chosen by the first argument.

#include <cuda_runtime_api.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdlib>
#include <functional>
#include <iostream>
#include <iterator>
#include <map>
#include <string>
#include <vector>

namespace {

constexpr uid_t kNobody = 65534;
char** arguments = nullptr;

void require(bool condition) {
  if (!condition) std::abort();
}

void work() {
  void* block = nullptr;
  require(cudaMalloc(&block, 64) == cudaSuccess);
  cudaFree(block);
}

void free_twice() {
  void* block = nullptr;
  cudaMalloc(&block, 8);
  cudaFree(block);
  cudaFree(block);
}

void work_on_path(unsigned path, int depth) {
  if (depth == 0) return work();
  if ((path & 1) != 0) work_on_path(path >> 1, depth - 1);
  if ((path & 1) == 0) work_on_path(path >> 1, depth - 1);
}

// The ledger has to grow several times for these.
void work_at_many_sites() {
  for (unsigned path = 0; path < 1000; ++path) work_on_path(path, 10);
}

void be_cancelled() {
  static std::atomic<bool> has_finished = false;
  const auto body = [](void* /*unused*/) -> void* {
    pthread_cancel(pthread_self());
    work_at_many_sites();
    has_finished = true;
    pthread_testcancel();
    std::abort();
  };
  pthread_t thread{};
  pthread_create(&thread, nullptr, body, nullptr);
  pthread_join(thread, nullptr);
  require(has_finished);
}

void outlive_parent() {
  int ends[2];
  require(pipe(ends) == 0);
  char byte = 0;
  if (fork() != 0) return require(read(ends[0], &byte, 1) == 1);
  const pid_t parent = getppid();
  work();
  require(write(ends[1], &byte, 1) == 1);
  while (getppid() == parent) usleep(1000);
  usleep(100'000);
  free_twice();
}

void use_all_descriptors() {
  work();
  const rlimit few{32, 32};
  setrlimit(RLIMIT_NOFILE, &few);
  while (dup(STDIN_FILENO) >= 0) continue;
  work_at_many_sites();
}

void wait_for_all_children() {
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  work();
  int adopts = 0;
  prctl(PR_GET_CHILD_SUBREAPER, &adopts);
  require(adopts == 1 && waitpid(-1, nullptr, WNOHANG) < 0);
}

void reuse_stderr() {
  close(STDERR_FILENO);
  require(creat("data", 0600) == STDERR_FILENO);
  free_twice();
}

char* map_closed(std::size_t size) {
  return static_cast<char*>(mmap(nullptr, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
}

void fault_on_a_small_stack() {
  constexpr int kLeastSignalStack = 51;  // AT_MINSIGSTKSZ. Before Linux 5.14, allow for AVX-512.
  const auto size = std::max<std::size_t>(getauxval(kLeastSignalStack), 3632) + 2048;
  const stack_t stack{map_closed(1 << 20) + (1 << 19), 0, size};
  mprotect(stack.ss_sp, size, PROT_READ | PROT_WRITE);
  sigaltstack(&stack, nullptr);
  struct sigaction action {};
  action.sa_handler = [](int /*signal*/) { _exit(7); };
  action.sa_flags = SA_ONSTACK;
  sigaction(SIGSEGV, &action, nullptr);
  void* block = nullptr;
  cudaMalloc(&block, 8);
  *static_cast<volatile char*>(block) = 1;  // => small-stack
}

void reset_signals_after_vfork() {
  std::signal(SIGSEGV, [](int /*signal*/) { _exit(7); });
  work();
  // NOLINTBEGIN(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork): as Python
  // does.
  if (vfork() == 0) {
    std::signal(SIGSEGV, SIG_DFL);
    _exit(0);
  }
  // NOLINTEND(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork)
  *static_cast<volatile char*>(map_closed(1)) = 1;
}

void exit_in_a_handler() {
  work();
  // NOLINTNEXTLINE(concurrency-mt-unsafe): programs do, although they should not.
  std::signal(SIGALRM, [](int /*signal*/) { std::exit(7); });
  ualarm(std::strtoul(arguments[0], nullptr, 10), 0);
  for (;;) work();
}

// Calls a function of a plugin, so many times, and loads it anew each time with these flags.
void reload() {
  for (long round = std::strtol(arguments[2], nullptr, 10); round > 0; --round) {
    void* plugin = dlopen(arguments[0], RTLD_LAZY | (arguments[3] != nullptr ? RTLD_DEEPBIND : 0));
    require(plugin != nullptr);
    reinterpret_cast<void (*)()>(dlsym(plugin, arguments[1]))();
    dlclose(plugin);
  }
}

// Looks up the functions that the input names in each of these libraries.
void look_up() {
  const std::vector<std::string> names(std::istream_iterator<std::string>(std::cin), {});
  for (char** path = arguments; *path != nullptr; ++path) {
    void* library = dlopen(*path, RTLD_LAZY);
    for (const std::string& name : names) require(dlsym(library, name.c_str()) != nullptr);
  }
}

void become_nobody() { require(setuid(kNobody) == 0); }

const std::map<std::string, std::function<void()>> kWays{
    {"free-twice", free_twice},
    {"cancel", be_cancelled},
    {"outlive", outlive_parent},
    {"use-all-descriptors", use_all_descriptors},
    {"wait-for-all", wait_for_all_children},
    {"reuse-stderr", reuse_stderr},
    {"small-stack", fault_on_a_small_stack},
    {"vfork", reset_signals_after_vfork},
    {"exit-in-handler", exit_in_a_handler},
    {"reload", reload},
    {"look-up", look_up},
    {"abort", [] { free_twice(), std::abort(); }},
    {"nobody-first", [] { become_nobody(), work_at_many_sites(), free_twice(); }},
    {"nobody-later", [] { work(), become_nobody(), work_at_many_sites(), free_twice(); }},
};

}  // namespace

int main(int /*argc*/, char** argv) {
  arguments = argv + 2;
  kWays.at(argv[1])();
}
