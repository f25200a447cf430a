// Shorthands for the table of a vendor library. A table names the library's handle types; which
// functions create, use and destroy them follows from their signatures (see hooks/objects.cpp).
#pragma once

#include "tables/cuda_objects.hpp"

// A handle that belongs to the context in which it was created.
#define CUGUARD_HANDLE(type, description, destroy)                                            \
  CUGUARD_OBJECT(type, .name = (description), .release = #destroy, .dies_with_context = true, \
                 .is_library_handle = true)

#define CUGUARD_DESCRIPTOR(type, description, destroy) \
  CUGUARD_OBJECT(type, .name = (description), .release = #destroy)

// Declares the Api that the CUGUARD_FUNCTION lines of a generated list belong to.
#define CUGUARD_LIBRARY(...) \
  constexpr cuguard::preload::Api kLibrary{cuguard::preload::Layer::library, __VA_ARGS__};

#define CUGUARD_FUNCTION(symbol, ...) CUGUARD_EXPORT_TYPED(symbol, kLibrary, __VA_ARGS__)
