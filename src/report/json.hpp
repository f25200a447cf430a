// The JSON forms of the report's parts, for the renderers that write JSON.
#pragma once

#include <nlohmann/json.hpp>

#include "report/model.hpp"
#include "text/printable.hpp"

namespace cuguard::report {

using Json = nlohmann::ordered_json;

Json stack_to_json(const Stack& stack);
Json summary_to_json(const Report& report);
Json finding_to_json(const Finding& finding);

// Without its stack.
Json site_to_json(const Site& site);

// Bytes that are not UTF-8, as in some file names, become U+FFFD.
inline std::string dump(const Json& json, int indent = -1) {
  return printable_json(json.dump(indent, ' ', false, Json::error_handler_t::replace));
}

}  // namespace cuguard::report
