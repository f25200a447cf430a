#include "reach/roots.hpp"

#include <sys/syscall.h>
#include <unistd.h>
#include <unwind.h>

#include "os/readable.hpp"
#include "os/signals.hpp"
#include "os/stopped_threads.hpp"
#include "reach/process_memory.hpp"

namespace cuguard::reach {
namespace {

struct ThreadState {
  std::uint64_t thread_pointer;
  std::uint64_t stack_pointer;  // Zero if its stack is of no account.
  std::span<const std::uint64_t> registers;
  bool is_first;
};

// The driver's are "cuda-EvtHandlr", and "cuda" with eleven hexadecimal digits.
bool is_programs(const ThreadName& thread) {
  const std::string& name = thread.name;
  const bool is_numbered = name.size() == 15 && name.starts_with("cuda") &&
                           name.find_first_not_of("0123456789abcdef", 4) == std::string::npos;
  return !is_numbered && name != "cuda-EvtHandlr" && name != "cuguard";
}

std::vector<int> programs_threads() {
  std::vector<int> ids;
  for (const ThreadName& thread : other_threads()) {
    if (is_programs(thread)) ids.push_back(thread.id);
  }
  std::ranges::sort(ids);
  return ids;
}

// No handler runs on this thread, and no other frees a block.
class Stillness {
 public:
  explicit Stillness(HostHeap& heap) : heap_(heap) { heap_.hold_frees(true); }
  Stillness(const Stillness&) = delete;
  Stillness& operator=(const Stillness&) = delete;
  ~Stillness() { heap_.hold_frees(false); }

 private:
  NoSignals no_signals_;
  HostHeap& heap_;
};

// Until this holds, nothing may be allocated.
bool is_in_a_fit_place(const StoppedThreads::Thread& thread, HostHeap& heap) {
  const std::uintptr_t pointer = thread.registers.thread_pointer();
  return !heap.is_moving(pointer) &&
         (arch::in_thread(pointer, locks_held) >> static_cast<unsigned>(Rank::arena)) == 0;
}

class Roots {
 public:
  Roots(Tracer& tracer, HostHeap& heap, const Binaries& binaries)
      : tracer_(tracer), binaries_(binaries), memory_(heap, binaries) {}

  // Those first that have names.
  void trace(const std::vector<ThreadState>& threads) {
    for (const Binaries::Binary& binary : binaries_.all()) {
      for (const Span& span : binary.data) tracer_.trace(Keeper::global, span, memory_);
    }
    for (const ThreadState& thread : threads) trace_variables(thread.thread_pointer);
    for (const ThreadState& thread : threads) {
      if (thread.stack_pointer != 0) trace_stacks(thread);
      tracer_.trace_registers(thread.registers, memory_);
    }
  }

 private:
  [[nodiscard]] std::uint64_t variables_of(std::uint64_t thread, const elf::Module& module) const {
    const auto read = [&](std::uint64_t address) { return memory_.word_at(address); };
    return module.thread_data_id != 0 ? arch::thread_variables(thread, module.thread_data_id, read)
                                      : 0;
  }

  void trace_variables(std::uint64_t thread) {
    for (const Binaries::Binary& binary : binaries_.all()) {
      const std::uint64_t start = variables_of(thread, *binary.module);
      if (start == 0) continue;
      for (const Span& span : binary.thread_data) {
        tracer_.trace(Keeper::thread_variable, {start + span.begin, start + span.end}, memory_);
      }
    }
    tracer_.trace(Keeper::thread_variable, {thread, thread + arch::kThreadDescriptorSize}, memory_);
  }

  // A created thread has every binary's variables at the top of its stack, cuguard's too.
  [[nodiscard]] Span own_stack_of(const ThreadState& thread) const {
    Span stack{memory_.mapping_at(thread.thread_pointer).begin, thread.thread_pointer};
    // The first thread of a forked child may have been a created one.
    if (thread.is_first && !stack.contains(thread.stack_pointer)) {
      return memory_.first_threads_stack();
    }
    for (const Binaries::Binary& binary : binaries_.all()) {
      const std::uint64_t start = variables_of(thread.thread_pointer, *binary.module);
      if (stack.contains(start) && start > thread.stack_pointer) stack.end = start;
    }
    return stack;
  }

  void trace_stacks(const ThreadState& thread) {
    Span stack = own_stack_of(thread);
    if (!stack.contains(thread.stack_pointer)) {
      // It runs on a coroutine's stack, or a signal's. How much of its own is in use is not known.
      tracer_.trace(Keeper::stack, stack, memory_);
      const std::optional<Link> block = memory_.find(thread.stack_pointer);
      stack = block ? block->extent : memory_.mapping_at(thread.stack_pointer);
    }
    tracer_.trace(Keeper::stack, {thread.stack_pointer, stack.end}, memory_);
  }

  Tracer& tracer_;
  const Binaries& binaries_;
  ProcessMemory memory_;
};

}  // namespace

Caller Caller::at(arch::ReturnSlot slot) {
  Caller caller;
  if (slot == nullptr) return caller;
  caller.stack_pointer = reinterpret_cast<std::uintptr_t>(slot + 1);
  const auto visit = [](_Unwind_Context* context, void* argument) {
    auto& found = *static_cast<Caller*>(argument);
    int is_interrupted = 0;
    const std::uintptr_t instruction = _Unwind_GetIPInfo(context, &is_interrupted);
    found.has_interrupted_work |=
        is_interrupted != 0 &&
        !(is_readable(instruction) &&
          arch::was_waiting(instruction, _Unwind_GetGR(context, arch::kResultRegister)));
    if (_Unwind_GetCFA(context) != found.stack_pointer) return _URC_NO_REASON;
    for (const int number : arch::kPreservedRegisters) {
      found.registers.push_back(_Unwind_GetGR(context, number));
    }
    return _URC_NO_REASON;
  };
  const std::shared_lock no_fork(elf::loader_gate);
  _Unwind_Backtrace(visit, &caller);
  return caller;
}

bool trace_from_roots(Tracer& tracer, HostHeap& heap, Binaries& binaries, const Caller& caller) {
  constexpr int kAttempts = 100;
  binaries.refresh();
  const Stillness stillness(heap);
  bool was_refused = false;
  for (int attempt = 0; attempt < kAttempts; ++attempt) {
    if (attempt != 0) usleep(500);
    const std::vector<int> ids = programs_threads();
    const StoppedThreads stopped(ids, was_refused);
    const auto is_stopped = [](const StoppedThreads::Thread& thread) { return thread.is_stopped; };
    was_refused |= !ids.empty() && std::ranges::none_of(stopped.threads(), is_stopped);
    if (std::ranges::any_of(stopped.threads(), [&](const StoppedThreads::Thread& thread) {
          return thread.is_stopped && !is_in_a_fit_place(thread, heap);
        })) {
      continue;
    }

    std::vector<int> still;
    std::vector<ThreadState> threads{{arch::thread_pointer(), caller.stack_pointer,
                                      caller.registers, syscall(SYS_gettid) == getpid()}};
    for (const StoppedThreads::Thread& thread : stopped.threads()) {
      if (!thread.is_stopped) continue;
      const arch::Registers& registers = thread.registers;
      still.push_back(thread.id);
      threads.push_back({registers.thread_pointer(),
                         registers.stack_pointer() - arch::kStackRedZone,
                         {reinterpret_cast<const std::uint64_t*>(&registers), sizeof registers / 8},
                         thread.id == getpid()});
    }
    // One may have been started meanwhile.
    if (!std::ranges::includes(still, programs_threads())) continue;
    Roots(tracer, heap, binaries).trace(threads);
    return true;
  }
  return false;
}

}  // namespace cuguard::reach
