#pragma once

// Exports `symbol` as a jump to the function `target`, unless another file defines it.
#define CUGUARD_WEAK_EXPORT(symbol, ...)                                                   \
  extern "C" {                                                                             \
  [[gnu::used, gnu::visibility("hidden")]] constinit auto simulate_##symbol = __VA_ARGS__; \
  }                                                                                        \
  asm(".pushsection .text\n.weak " #symbol "\n.type " #symbol ", @function\n" #symbol      \
      ":\njmp *simulate_" #symbol "(%rip)\n.popsection");
