// The adapters that turn what a framework's pool does into events.
#pragma once

#include "elf/modules.hpp"
#include "runtime/session.hpp"

namespace cuguard::preload {

struct Framework {
  std::string_view name;
  std::string_view binary;  // A pattern for the path of the one that has its pool.
  // Called before that binary's constructors, and again before each later binary's until it returns
  // true.
  bool (*attach)(const elf::Module& module);

  // Until an adapter says more, only segments are seen.
  void note(PoolView view) const { runtime::Session::note_framework(name, view); }

  // A forked child that only drops its parent's tensors is not checked for that.
  template <class Event>
  void tell(arch::ReturnSlot origin, const Event& event) const {
    runtime::Session* session = runtime::Session::if_started();
    if (session != nullptr && locks_held == 0) session->tell(name, origin, event);
  }
};

extern const Framework kCuPy;
extern const Framework kPyTorch;

// For the binaries that have been loaded since the last call.
void attach_frameworks(std::span<const elf::Module* const> modules);

}  // namespace cuguard::preload
