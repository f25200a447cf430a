// cuFFT. A plan is an int, so it is known by its place: the first parameter.

#include <cufftXt.h>

#include "tables/library.hpp"

using cuguard::preload::Role;

CUGUARD_LIBRARY(CUFFT_INVALID_PLAN, CUFFT_NOT_SUPPORTED)

constexpr cuguard::Resource kPlan{.name = "cuFFT plan",
                                  .release = "cufftDestroy",
                                  .dies_with_context = true,
                                  .is_library_handle = true,
                                  .is_numbered = true};

template <class Type>
constexpr std::array<Role, 1> kPlanRole{
    Role{&kPlan, 0,
         std::is_pointer_v<typename cuguard::preload::Layout<Type>::template Parameter<0>>, true}};

#define CUGUARD_HANDLE_FUNCTION(symbol, ...) \
  CUGUARD_EXPORT(symbol, kLibrary, (kPlanRole<__VA_ARGS__>), __VA_ARGS__)
#include "api/cufft_handle.inc"
