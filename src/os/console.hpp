// What cuguard says for itself from inside a checked process.
#pragma once

#include <string_view>

#include "os/cancellation.hpp"

namespace cuguard {

// The stderr that the process started with. A program may close its own, and then open a file of
// its data that gets the same number.
class Console {
 public:
  // Call this before the program's own code runs.
  static void remember();

  // If that stderr cannot be reached any more, this is cuguard-PID.log in the temporary folder.
  Console();
  Console(const Console&) = delete;
  Console& operator=(const Console&) = delete;
  ~Console();

  [[nodiscard]] int descriptor() const { return descriptor_; }

 private:
  NoCancellation no_cancellation_;
  int descriptor_;
  bool is_opened_;
};

// One line there that starts with "cuguard: ".
void say(std::string_view text);
[[noreturn]] void stop(std::string_view cause);

}  // namespace cuguard
