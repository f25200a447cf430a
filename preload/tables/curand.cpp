// cuRAND. Its generators may live on the host, so they are not tied to a context.

#include <curand.h>

#include "tables/library.hpp"

// clang-format off
CUGUARD_LIBRARY(CURAND_STATUS_NOT_INITIALIZED, CURAND_STATUS_ARCH_MISMATCH)
CUGUARD_DESCRIPTOR(curandGenerator_t,            "cuRAND generator",    curandDestroyGenerator)
CUGUARD_DESCRIPTOR(curandDiscreteDistribution_t, "cuRAND distribution", curandDestroyDistribution)
// clang-format on

#include "api/curand.inc"
