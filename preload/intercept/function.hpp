// One intercepted function, and the tables that say what is to be done for it.
#pragma once

#include <atomic>
#include <span>
#include <string_view>
#include <utility>

#include "arch/assembly.hpp"
#include "arch/layout.hpp"
#include "elf/modules.hpp"
#include "model/resource.hpp"

namespace cuguard::preload {

// Every intercepted function returns an enum in which zero is success.
using Status = int;

struct Function;

// A function, and which of its implementations a caller gets.
struct Binding {
  Function* function = nullptr;
  void* real = nullptr;  // Null for an exported symbol, where it depends on the caller.
  bool per_thread_stream = false;
};

static_assert(sizeof(Binding) == arch::kBindingBytes);

using arch::Frame;
using arch::Layout;

enum class Layer : std::uint8_t { driver, runtime, library };

// What the functions of one API have in common.
struct Api {
  Layer layer;
  Status refusal;  // What a call returns that is not forwarded because its object is destroyed.
  Status not_supported;
  const char* status_namer = nullptr;  // Its `const char* (Status)` function.
};

// A parameter that is the handle of a tracked object, or receives one.
struct Role {
  const Resource* resource = nullptr;
  std::uint8_t slot = 0;
  bool is_output = false;
  bool is_int = false;
};

// The tables under preload/tables specialize this for each handle type.
template <class Handle>
inline constexpr const Resource* kResourceOf = nullptr;

template <class Parameter>
constexpr Role role_of() {
  using Target = std::remove_pointer_t<Parameter>;
  // cuSPARSE has a const twin of each handle type.
  using Plain = std::remove_const_t<Target>*;
  if constexpr (!std::is_pointer_v<Parameter>) {
    return {};
  } else if constexpr (kResourceOf<Plain> != nullptr) {
    return {kResourceOf<Plain>};
  } else if constexpr (std::is_pointer_v<Target> && !std::is_const_v<Target>) {
    return {kResourceOf<std::remove_const_t<std::remove_pointer_t<Target>>*>, 0, true};
  } else {
    return {};
  }
}

template <class Type>
inline constexpr auto kRolesOf = [] {
  constexpr auto kAll = []<std::size_t... kIndex>(std::index_sequence<kIndex...>) {
    return std::array<Role, sizeof...(kIndex)>{
        role_of<typename Layout<Type>::template Parameter<kIndex>>()...};
  }
  (std::make_index_sequence<Layout<Type>::kCount>());
  constexpr std::size_t kTracked = [&] {
    std::size_t count = 0;
    for (const Role& role : kAll) count += role.resource != nullptr ? 1 : 0;
    return count;
  }();
  std::array<Role, kTracked> roles;
  for (std::size_t i = 0, next = 0; i < kAll.size(); ++i) {
    if (kAll[i].resource == nullptr) continue;
    roles[next] = kAll[i];
    roles[next++].slot = Layout<Type>::kPlaces.slots[i];
  }
  return roles;
}();

class Call;
using Handler = Status (*)(Call&);

// Where one module's calls of a function go. The list only grows, so it is read without a lock.
struct Route {
  const elf::Module* caller = nullptr;
  const elf::Module* provider = nullptr;
  void* real = nullptr;
  const Route* next = nullptr;
};

struct Function {
  Binding exported;  // First, so that an exported symbol can enter with the Function's address.
  const char* symbol;
  const Api* api;
  std::span<const Role> roles;
  std::size_t stack_words;

  // Set once, before the first call.
  std::string_view name = {};  // As users write it.
  Handler handler = nullptr;
  const void* rule = nullptr;  // Data for the handler.
  bool creates = false;
  bool lends = false;  // It returns the handle of an object that it did not create.
  bool is_lookup = false;
  bool releases = false;

  // Most functions have one route, which is kept here to spare a cache miss.
  std::atomic<bool> has_first_route = false;
  std::atomic<const Route*> routes = nullptr;
  Route first_route = {};
};

// Attaches a handler to a function and to its per-thread-stream twin.
struct Hook {
  std::string_view symbol;
  Handler handler;
  const void* rule = nullptr;
};

}  // namespace cuguard::preload

// Exports `symbol` from the library and lists it for the registry. Use at global scope.
#define CUGUARD_EXPORT(symbol, api, roles, ...)                                 \
  extern "C" {                                                                  \
  [[gnu::used]] constinit cuguard::preload::Function cuguard_function_##symbol{ \
      {&cuguard_function_##symbol},                                             \
      #symbol,                                                                  \
      &(api),                                                                   \
      roles,                                                                    \
      cuguard::preload::Layout<__VA_ARGS__>::kPlaces.stack_words};              \
  }                                                                             \
  asm(CUGUARD_ENTRY_TEXT(#symbol, "cuguard_function_" #symbol) \
      ".pushsection cuguard_functions, \"aw\"\n.quad cuguard_function_" #symbol "\n.popsection");

// The same, with the roles that its parameter types imply.
#define CUGUARD_EXPORT_TYPED(symbol, api, ...) \
  CUGUARD_EXPORT(symbol, api, (cuguard::preload::kRolesOf<__VA_ARGS__>), __VA_ARGS__)

// Declares that handles of `type` are tracked objects. The rest initializes a Resource.
#define CUGUARD_OBJECT(type, ...)                           \
  inline constexpr cuguard::Resource k_##type{__VA_ARGS__}; \
  template <>                                               \
  inline constexpr const cuguard::Resource* cuguard::preload::kResourceOf<type> = &k_##type;
