// Stops the program, and traces from its globals, thread-local storage, stacks and registers.
#pragma once

#include "heap/host_heap.hpp"
#include "reach/binaries.hpp"
#include "reach/tracer.hpp"

namespace cuguard::reach {

// The calling thread, as it was when the program called cuguard. What has been put on its stack
// since, over frames that are dead, is none of the program's.
struct Caller {
  // `slot` is null if all of the program's frames have returned.
  static Caller at(arch::ReturnSlot slot);

  std::uint64_t stack_pointer = 0;
  std::vector<std::uint64_t> registers;
  // It is in the handler of a signal that may have come in the middle of anything, such as malloc.
  bool has_interrupted_work = false;
};

// Returns false, having traced nothing, if the program's other threads cannot be stopped.
bool trace_from_roots(Tracer& tracer, HostHeap& heap, Binaries& binaries, const Caller& caller);

}  // namespace cuguard::reach
