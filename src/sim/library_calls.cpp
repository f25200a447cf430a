// The calls of the other vendor libraries that take a handle. Maths is not executed.
// A call that would have to answer something is not supported.

#include "model/function.hpp"
#include "sim/state.hpp"
#include "sim/weak_export.hpp"

namespace {

template <int kStatus>
int give() {
  if (kStatus == 0) cuguard::sim::tell({cuguard::Shortfall::kLibraryCall});
  return kStatus;
}

using cuguard::Effect;

constexpr bool must_answer(Effect effect) {
  return effect == Effect::asks || effect == Effect::probes || effect == Effect::plans;
}

}  // namespace

#define CUGUARD_ROW(symbol, twin_of, effect) \
  CUGUARD_WEAK_EXPORT(symbol, &give<must_answer(Effect::effect) ? CUGUARD_NOT_SUPPORTED : 0>)

// For those that the header lacks, such as cuDNN 8's for RNNs. cudnn.cpp has the rest.
#define CUGUARD_NOT_SUPPORTED cuguard::apis::cudnn.not_supported
#include "api/sim_cudnn_undeclared.inc"
#undef CUGUARD_NOT_SUPPORTED

#define CUGUARD_NOT_SUPPORTED cuguard::apis::cublas.not_supported
#include "api/sim_cublas.inc"
#undef CUGUARD_NOT_SUPPORTED

#define CUGUARD_NOT_SUPPORTED cuguard::apis::cufft.not_supported
#include "api/sim_cufft.inc"
#undef CUGUARD_NOT_SUPPORTED

#define CUGUARD_NOT_SUPPORTED cuguard::apis::curand.not_supported
#include "api/sim_curand.inc"
#undef CUGUARD_NOT_SUPPORTED

#define CUGUARD_NOT_SUPPORTED cuguard::apis::cusparse.not_supported
#include "api/sim_cusparse.inc"
#undef CUGUARD_NOT_SUPPORTED

#define CUGUARD_NOT_SUPPORTED cuguard::apis::cusolver.not_supported
#include "api/sim_cusolver.inc"
