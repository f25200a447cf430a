// What a hook is written with. A hook turns a call into events, and decides nothing.
#pragma once

#include <utility>

#include "hooks/call.hpp"
#include "hooks/names.hpp"

namespace cuguard::preload {

// A pointer, a device address or a handle.
using Address = std::uint64_t;

inline Address address_of(const void* pointer) { return reinterpret_cast<std::uintptr_t>(pointer); }

// A parameter of one word that a hook has no use for.
struct Unused {};

// Calls `handler` with the first few arguments, as the types that it takes.
template <class... Parameters>
[[gnu::always_inline]] inline Status with_arguments(Call& call,
                                                    Status (*handler)(Call&, Parameters...)) {
  return [&]<std::size_t... kIndex>(std::index_sequence<kIndex...>) __attribute__((always_inline)) {
    [[maybe_unused]] constexpr auto kSlots = arch::Layout<void(Parameters...)>::kPlaces.slots;
    return handler(call, call.argument<Parameters>(kSlots[kIndex])...);
  }
  (std::index_sequence_for<Parameters...>());
}

}  // namespace cuguard::preload

// Defines the hook that rows of src/api/functions.inc call `name`. It does not compile if none
// does.
#define CUGUARD_HOOK(name, ...) \
  Status hook::name(Call& call) { return with_arguments(call, __VA_ARGS__); }
