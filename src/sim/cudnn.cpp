// cuDNN's handle, and the calls that take one. Descriptors come from the real library.

#include <cudnn.h>
#include <dlfcn.h>

#include <array>
#include <tuple>

#include "model/status.hpp"
#include "sim/state.hpp"
#include "sim/weak_export.hpp"

namespace {

template <class Type>
Type* real(const char* symbol) {
  for (const char* name : {"libcudnn.so.9", "libcudnn.so.8"}) {
    if (void* library = dlopen(name, RTLD_LAZY | RTLD_NOLOAD)) {
      return reinterpret_cast<Type*>(dlsym(library, symbol));
    }
  }
  return nullptr;
}

cudnnStatus_t bad_parameter() {
  auto* version = real<decltype(cudnnGetVersion)>("cudnnGetVersion");
  const bool is_old = version != nullptr && version() < 9000;
  return is_old ? static_cast<cudnnStatus_t>(cuguard::status::cudnn_8_bad_parameter)
                : CUDNN_STATUS_BAD_PARAM;
}

// Null descriptors are for the optional parameters.
template <class Parameter>
bool is_unset(Parameter parameter) {
  int rank = 1;
  cudnnDataType_t type{};
  std::array<int, CUDNN_DIM_MAX> numbers{};
  if constexpr (std::is_same_v<Parameter, cudnnTensorDescriptor_t>) {
    auto* get = real<decltype(cudnnGetTensorNdDescriptor)>("cudnnGetTensorNdDescriptor");
    if (parameter != nullptr && get != nullptr) {
      get(parameter, CUDNN_DIM_MAX, &type, &rank, numbers.data(), numbers.data());
    }
  } else if constexpr (std::is_same_v<Parameter, cudnnFilterDescriptor_t>) {
    cudnnTensorFormat_t format{};
    auto* get = real<decltype(cudnnGetFilterNdDescriptor)>("cudnnGetFilterNdDescriptor");
    if (parameter != nullptr && get != nullptr) {
      get(parameter, CUDNN_DIM_MAX, &type, &format, &rank, numbers.data());
    }
  }
  return rank == 0;
}

// Whether a tensor's descriptor is followed by null where its data should be.
template <class First, class Second, class... Rest>
bool lacks_data(First first, Second second, Rest... rest) {
  constexpr bool kIsDescriptor = std::is_same_v<First, cudnnTensorDescriptor_t> ||
                                 std::is_same_v<First, cudnnFilterDescriptor_t>;
  constexpr bool kIsData = std::is_same_v<Second, void*> || std::is_same_v<Second, const void*>;
  if constexpr (kIsDescriptor && kIsData) {
    if (first != nullptr && second == nullptr) return true;
  }
  if constexpr (sizeof...(Rest) == 0) {
    return false;
  } else {
    return lacks_data(second, rest...);
  }
}

// Every query gets a plausible answer: one algorithm, and a workspace of 1 MiB for it.
template <class Parameter>
void answer_query(Parameter parameter) {
  constexpr std::size_t kWorkspace = std::size_t{1} << 20;
  if constexpr (std::is_same_v<Parameter, std::size_t*>) {
    if (parameter != nullptr) *parameter = kWorkspace;
  } else if constexpr (std::is_same_v<Parameter, int*>) {
    if (parameter != nullptr) *parameter = 1;
  } else if constexpr (requires { parameter->determinism; }) {
    *parameter = {};
    parameter->memory = kWorkspace;
  }
}

template <class Type>
struct Model;

template <class... Parameters>
struct Model<cudnnStatus_t(Parameters...)> {
  static cudnnStatus_t call(Parameters... parameters) {
    if (std::get<0>(std::tuple(parameters...)) == nullptr || (is_unset(parameters) || ...) ||
        lacks_data(0, parameters...)) {
      return bad_parameter();
    }
    (answer_query(parameters), ...);
    cuguard::sim::tell({cuguard::Shortfall::kLibraryCall});
    return CUDNN_STATUS_SUCCESS;
  }
};

}  // namespace

#define CUGUARD_ROW(symbol, ...) CUGUARD_WEAK_EXPORT(symbol, &Model<decltype(symbol)>::call)
#include "api/sim_cudnn.inc"
