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
};

}  // namespace

const Api& api_of(std::string_view name) {
  const Name* found = std::ranges::find(kNames, name, &Name::name);
  return found != std::end(kNames) ? *found->api : apis::host;
}

}  // namespace cuguard::api
