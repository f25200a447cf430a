// The calls of the other vendor libraries that take a handle. Maths is not executed, like a
// kernel. A call that would have to answer something is not supported.

#include <string_view>

#include "sim/weak_export.hpp"

namespace {

template <int kStatus>
int give() {
  return kStatus;
}

constexpr bool is_query(std::string_view name) {
  for (const std::string_view word : {"Get", "ufferSize", "Heuristic", "MakePlan", "_create"}) {
    if (name.find(word) != std::string_view::npos) return true;
  }
  return false;
}

}  // namespace

#define CUGUARD_HANDLE_FUNCTION(symbol, ...) \
  CUGUARD_WEAK_EXPORT(symbol, &give<is_query(#symbol) ? CUGUARD_NOT_SUPPORTED : 0>)

#define CUGUARD_NOT_SUPPORTED 15
#include "api/cublas_handle.inc"
#undef CUGUARD_NOT_SUPPORTED

#define CUGUARD_NOT_SUPPORTED 16
#include "api/cufft_handle.inc"
#undef CUGUARD_NOT_SUPPORTED

#define CUGUARD_NOT_SUPPORTED 204
#include "api/curand_handle.inc"
#undef CUGUARD_NOT_SUPPORTED

#define CUGUARD_NOT_SUPPORTED 10
#include "api/cusparse_handle.inc"
#undef CUGUARD_NOT_SUPPORTED

#define CUGUARD_NOT_SUPPORTED 9
#include "api/cusolver_handle.inc"
