// The API table, as the functions that the library exports.

#include <algorithm>
#include <string_view>

#include "arch/assembly.hpp"
#include "hooks/names.hpp"

namespace cuguard::preload {
namespace {

using namespace api;
using namespace resources;
using namespace std::string_view_literals;

constexpr std::string_view kSymbols[] = {
#define CUGUARD_FUNCTION(api, symbol, ...) #symbol ""sv,
#include "api/functions.inc"
#undef CUGUARD_FUNCTION
    ""};

static_assert(std::is_sorted(std::begin(kSymbols), std::end(kSymbols) - 1));

constexpr std::size_t kFirstCount = __COUNTER__ + 1;

}  // namespace

extern "C" {

constinit Function cuguard_functions[std::size(kSymbols) - 1] = {
#define CUGUARD_ROW(index, api, symbol, name, twin_of, since, effect, its_hook, kSignature) \
  {{&cuguard_functions[index], nullptr, #twin_of[0] != '-'},                                \
   {#name ""sv, apis::api, Effect::effect},                                                 \
   #its_hook ""sv == "none"sv ? nullptr : hook::its_hook,                                   \
   &kSignature,                                                                             \
   kSignature.stack_words,                                                                  \
   !kSignature.handles.empty(),                                                             \
   kSymbols[index] == kSymbols[(index) + 1],                                                \
   false,                                                                                   \
   since,                                                                                   \
   #symbol},
#define CUGUARD_COUNTED_ROW(count, ...) CUGUARD_ROW(count - kFirstCount, __VA_ARGS__)
#define CUGUARD_FUNCTION(api, symbol, name, twin_of, since, effect, hook, parameters) \
  CUGUARD_COUNTED_ROW(__COUNTER__, api, symbol, name, twin_of, since, effect, hook,   \
                      (SignatureOf<void parameters>::kValue))
#include "api/functions.inc"
#undef CUGUARD_FUNCTION
};
}

// Each symbol enters with its first row, which is its newest.
static_assert(sizeof(Function) == 128);
asm(".set cuguard_row, 0");
// clang-format off
#define CUGUARD_FUNCTION(api, symbol, name, twin_of, since, effect, ...)        \
  asm(".ifndef " #symbol "\n.ifnc " #effect ",ignored\n"                        \
      CUGUARD_ENTRY_TEXT(#symbol, "cuguard_functions + 128 * cuguard_row")      \
      ".endif\n.endif\n.set cuguard_row, cuguard_row + 1");
// clang-format on
#include "api/functions.inc"

std::span<Function> all_functions() { return cuguard_functions; }

}  // namespace cuguard::preload
