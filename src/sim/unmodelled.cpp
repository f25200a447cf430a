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

#define CUGUARD_JUMP(symbol, target) \
  asm(".ifndef " symbol "\n" CUGUARD_ALIAS_TEXT(symbol, target) ".endif");

#define CUGUARD_TWIN(symbol, original) CUGUARD_JUMP(#symbol, #original)
#include "api/driver_twins.inc"
#include "api/runtime_twins.inc"

#define CUGUARD_FUNCTION(symbol, ...) CUGUARD_JUMP(#symbol, "driver_does_not_support")
#include "api/driver.inc"
#undef CUGUARD_FUNCTION

#define CUGUARD_FUNCTION(symbol, ...) CUGUARD_JUMP(#symbol, "runtime_does_not_support")
#include "api/runtime.inc"
