// Reads the Python frames of the calling thread, under CPython 3.8 to 3.14.
//
// A thread's own frames cannot change while it is in a native call, so this takes no GIL. It
// links to nothing: the interpreter's structures are read by their offsets.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "model/recorder.hpp"

namespace cuguard::stack {

class Python {
 public:
  using SymbolLookup = void* (*)(const char* name);

  // Nothing if no supported interpreter is loaded.
  static std::optional<Python> find(SymbolLookup look_up);

  // Tells one Python stack from another, cheaply. Zero if the thread has no Python frame.
  [[nodiscard]] std::uint64_t hash() const;

  // Innermost first.
  [[nodiscard]] std::vector<PythonFrame> frames() const;

  struct Layout;

 private:
  template <class Visit>
  void walk(Visit visit) const;

  const Layout* layout_ = nullptr;
  const char* (*this_thread_)() = nullptr;
  int (*is_finalizing_)() = nullptr;
  int (*line_at_)(const char* code, int offset) = nullptr;
};

}  // namespace cuguard::stack
