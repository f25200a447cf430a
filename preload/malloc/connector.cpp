// The side that libcuguard.so sees, and the ways in which a program starts to end.

#include <cstdlib>

#include "arch/threads.hpp"
#include "malloc/state.hpp"
#include "os/readable.hpp"

namespace cuguard::preload {
namespace {

using Main = int(int, char**, char**);
using Start = int(Main*, int, char**, void*, void*, void*, void*);

constinit std::atomic<void (*)(Exit, arch::ReturnSlot)> exit_listener = nullptr;
constinit Main* programs_main = nullptr;
constinit next::Next<void(int)> next_exit("exit");
constinit next::Next<void(int)> next_quick_exit("quick_exit");
constinit next::Next<void(int)> next_bare_exit("_exit");

// A freed block's pages can go back to the system and come to be anything, such as a thread's
// stack.
bool is_allocators(std::uint64_t address) {
  if (allocator().first_break <= address && address < reinterpret_cast<std::uintptr_t>(sbrk(0))) {
    return true;
  }
  const std::optional<HeapBlock> mapping = host_heap.mappings.find(address);
  const auto callers = host_heap.stacks.frames_of(mapping ? mapping->allocated : 0);
  return (!callers.empty() && are_neighbours(reinterpret_cast<void*>(callers[0]),
                                             reinterpret_cast<void*>(allocator().malloc))) ||
         host_heap.shares_page_with_a_block(address);
}

class Connection final : public HostHeap {
 public:
  std::optional<HeapBlock> block_at(std::uint64_t address) override {
    return host_heap.blocks.find(address);
  }
  std::optional<HeapBlock> mapping_at(std::uint64_t address) override {
    return host_heap.mappings.find(address);
  }
  std::optional<HeapBlock> freed_block_at(std::uint64_t address, std::uint64_t end) override {
    const std::optional<HeapBlock> block = host_heap.former_block(address, end);
    return block && (!is_readable(address) || is_allocators(address)) ? block : std::nullopt;
  }
  std::span<const std::uintptr_t> frames_of(HeapStackId stack) override {
    return host_heap.stacks.frames_of(stack);
  }
  const void* allocator() override { return reinterpret_cast<void*>(preload::allocator().malloc); }
  bool has_missed_blocks() override { return host_heap.has_missed_blocks; }
  void hold_frees(bool are_held) override { frees_held_in = are_held ? getpid() : 0; }
  bool is_moving(std::uintptr_t thread_pointer) override {
    return arch::in_thread(thread_pointer, is_moving_block);
  }
  void listen(void (*listener)(Exit, arch::ReturnSlot)) override { exit_listener = listener; }
};

void announce(Exit exit, arch::ReturnSlot caller) {
  if (const auto listener = exit_listener.load()) listener(exit, caller);
}

[[noreturn]] void leave(next::Next<void(int)>& real, int status, Exit exit,
                        arch::ReturnSlot caller) {
  announce(exit, caller);
  real.get()(status);
  __builtin_unreachable();
}

int run_main(int count, char** arguments, char** variables) {
  const int status = programs_main(count, arguments, variables);
  announce(Exit::orderly, nullptr);
  return status;
}

}  // namespace

CUGUARD_PUBLIC HostHeap* cuguard_host_heap() {
  static constinit Connection connection;
  return &connection;
}

// The C library calls its own exit directly.
CUGUARD_PUBLIC int start_main(Main* main, int count, char** arguments, void* init, void* fini,
                              void* loader_fini, void* stack_end) asm("__libc_start_main");

int start_main(Main* main, int count, char** arguments, void* init, void* fini, void* loader_fini,
               void* stack_end) {
  programs_main = main;
  // Later would be too late for a signal's handler, or the child of a vfork.
  next_bare_exit.get();
  return reinterpret_cast<Start*>(real_dlsym(RTLD_NEXT, "__libc_start_main"))(
      run_main, count, arguments, init, fini, loader_fini, stack_end);
}

CUGUARD_PUBLIC void exit(int status) noexcept {
  leave(next_exit, status, Exit::orderly, CUGUARD_RETURN_SLOT);
}

CUGUARD_PUBLIC void quick_exit(int status) noexcept {
  leave(next_quick_exit, status, Exit::abrupt, CUGUARD_RETURN_SLOT);
}

CUGUARD_PUBLIC void _exit(int status) {
  leave(next_bare_exit, status, Exit::abrupt, CUGUARD_RETURN_SLOT);
}

CUGUARD_PUBLIC void _Exit(int status) noexcept {
  leave(next_bare_exit, status, Exit::abrupt, CUGUARD_RETURN_SLOT);
}

}  // namespace cuguard::preload
