#pragma once

#include "arch/assembly.hpp"

// Exports `symbol` as a jump to the function `target`, unless another file defines it.
#define CUGUARD_WEAK_EXPORT(symbol, ...)                                                   \
  extern "C" {                                                                             \
  [[gnu::used, gnu::visibility("hidden")]] constinit auto simulate_##symbol = __VA_ARGS__; \
  }                                                                                        \
  asm(CUGUARD_INDIRECT_ALIAS_TEXT(#symbol, "simulate_" #symbol));
