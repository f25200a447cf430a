// Every function of the driver and the runtime that no other file defines. A per-thread-stream
// twin does what its original does; anything else is not supported.

#include "arch/assembly.hpp"
#include "sim/runtime.hpp"

namespace {

[[gnu::used]] int driver_does_not_support() asm("driver_does_not_support");
[[gnu::used]] int runtime_does_not_support() asm("runtime_does_not_support");

int driver_does_not_support() { return CUDA_ERROR_NOT_SUPPORTED; }
int runtime_does_not_support() { return cuguard::sim::remember(cudaErrorNotSupported); }

}  // namespace

// clang-format off
#define CUGUARD_ROW(symbol, twin_of, effect)                                     \
  asm(".ifc " #twin_of ",-\n" CUGUARD_ALIAS_TEXT(#symbol, CUGUARD_UNSUPPORTED)   \
      ".else\n" CUGUARD_ALIAS_TEXT(#symbol, #twin_of) ".endif");
// clang-format on

#define CUGUARD_UNSUPPORTED "driver_does_not_support"
#include "api/sim_driver.inc"
#undef CUGUARD_UNSUPPORTED

#define CUGUARD_UNSUPPORTED "runtime_does_not_support"
#include "api/sim_runtime.inc"
