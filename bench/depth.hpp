// Runs a work under that many more frames, as real programs make their calls.
#pragma once

#include <functional>

__attribute__((noinline)) inline void at_depth(int depth, const std::function<void()>& work) {
  if (depth == 0) {
    work();
  } else {
    at_depth(depth - 1, work);
  }
  asm volatile("");  // Not a tail call.
}
