// Finds the parameter layouts of the kernels in device code.
#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace cuguard::device_code {

struct Parameter {
  std::size_t offset = 0;
  std::size_t size = 0;
  bool operator==(const Parameter&) const = default;
};

struct Layouts {
  std::map<std::string, std::vector<Parameter>, std::less<>> kernels;
  std::map<std::string, std::size_t, std::less<>> variables;  // Their sizes.
};

// `image` is a fat binary, a cubin or PTX. What cannot be understood is left out.
Layouts read_layouts(std::string_view image);

}  // namespace cuguard::device_code
