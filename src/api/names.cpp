#include "api/names.hpp"

#include <algorithm>

namespace cuguard::api {
namespace {

struct Name {
  std::string_view name;
  const Api* api;
};

using namespace std::string_view_literals;

constexpr Name kNames[] = {
#define CUGUARD_FUNCTION(api, symbol, name, ...) {#name ""sv, &apis::api},
#include "api/functions.inc"
#undef CUGUARD_FUNCTION
};

// One text, since an array of them would cost each process thousands of relocations.
constexpr std::string_view kParameters =
#define CUGUARD_FUNCTION(api, symbol, name, twin_of, since, effect, hook, parameters) \
#parameters "\n"
#include "api/functions.inc"
#undef CUGUARD_FUNCTION
    ""sv;

}  // namespace

std::string_view parameters_of(std::size_t row) {
  std::string_view rest = kParameters;
  for (; row != 0; --row) rest.remove_prefix(rest.find('\n') + 1);
  return rest.substr(0, rest.find('\n'));
}

const Api& api_of(std::string_view name) {
  const Name* found = std::ranges::find(kNames, name, &Name::name);
  return found != std::end(kNames) ? *found->api : apis::host;
}

}  // namespace cuguard::api
