// Whose resources a site's are.
#pragma once

#include "report/model.hpp"

namespace cuguard::report {

struct Owner {
  std::string name;  // A framework, a vendor library, or the file name of the program's binary.
  bool keeps_until_exit = false;
};

Owner owner_of(const Stack& stack, cuguard::Holder holder, std::string_view call);

}  // namespace cuguard::report
