#include "track/kernel.hpp"

#include "text/bytes.hpp"
#include "text/names.hpp"
#include "text/signature.hpp"

namespace cuguard::track {

std::string_view bytes_of(const Arguments& arguments, std::size_t index,
                          const Parameter& parameter) {
  if (arguments.pointers == nullptr || arguments.pointers[index] == nullptr) {
    return slice(arguments.packed, parameter.offset, parameter.size);
  }
  return {static_cast<const char*>(arguments.pointers[index]), parameter.size};
}

Kernel::Kernel(const std::string& symbol, std::vector<Parameter> layout)
    : symbol(symbol), parameters(std::move(layout)) {
  const Signature signature = parse_signature(demangle(symbol));
  name = short_name(signature.name);
  if (signature.parameters.size() != parameters.size()) return;
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    parameters[i].is_pointer =
        parameters[i].size == sizeof(void*) && is_data_pointer(signature.parameters[i]);
  }
}

std::string device_function_name(const std::string& symbol) {
  std::string name = parse_signature(demangle(symbol)).name;
  // nvcc's scope for a static function has another name in each build.
  if (const std::size_t end = name.find("::");
      name.starts_with("_INTERNAL_") && end != std::string::npos) {
    name.erase(0, end + 2);
  }
  return name;
}

}  // namespace cuguard::track
