// The forms in which device code reaches the driver: fat binaries, cubins and PTX.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace cuguard::device_code {

// Such as 90 and 'a'. Code with a suffix may use features that the plain architecture lacks.
struct Architecture {
  unsigned number = 0;  // Zero for an image that is not in a fat binary.
  char suffix = 0;
};

// One cubin, or one text of PTX.
struct Image {
  // What is damaged comes out empty.
  [[nodiscard]] std::string unpack() const;
  // Its own text, or those that a cubin keeps.
  [[nodiscard]] std::vector<std::string> ptx_texts() const;

  bool is_ptx = false;
  Architecture architecture = {};
  std::string_view bytes = {};
  std::uint64_t unpacked_size = 0;  // Zero unless it is compressed.
};

// Those of one fat binary or of several in a row, as a program has them; or `bytes` itself.
std::vector<Image> images_in(std::string_view bytes);

// Whether the driver was given the small record that nvcc puts in front of a fat binary.
bool is_wrapper(const void* address);

// The extent of what the driver is given by its address alone.
std::string_view image_at(const void* address);

// With separate compilation, the fat binaries that were linked into that one. Their PTX is not.
std::vector<std::string_view> objects_behind(const void* address);

}  // namespace cuguard::device_code
