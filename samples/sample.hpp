// What the samples share. Each marks its bug with a BUG comment, and runs corrected with --fixed.
#pragma once

#include <cuda_runtime.h>

#include <algorithm>
#include <string_view>

inline bool has_flag(int argc, char** argv, std::string_view flag) {
  return std::find(argv + 1, argv + argc, flag) != argv + argc;
}

inline bool is_fixed(int argc, char** argv) { return has_flag(argc, argv, "--fixed"); }
