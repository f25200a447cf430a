// Looks a function up by the name that users write.
#pragma once

#include "model/function.hpp"

namespace cuguard::api {

// apis::host for a name that is not in the table.
const Api& api_of(std::string_view name);

// That column of the table's row with this index, as text. Slow.
std::string_view parameters_of(std::size_t row);

}  // namespace cuguard::api
