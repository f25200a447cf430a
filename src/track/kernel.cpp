#include "track/kernel.hpp"

#include "text/names.hpp"
#include "text/signature.hpp"

namespace cuguard::track {

Kernel::Kernel(const std::string& symbol, std::vector<Parameter> layout)
    : parameters(std::move(layout)) {
  const Signature signature = parse_signature(demangle(symbol));
  name = short_name(signature.name);
  if (signature.parameters.size() != parameters.size()) return;
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    parameters[i].is_pointer =
        parameters[i].size == sizeof(void*) && is_data_pointer(signature.parameters[i]);
  }
}

}  // namespace cuguard::track
