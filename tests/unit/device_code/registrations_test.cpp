#include "device_code/registrations.hpp"

#include <gtest/gtest.h>

namespace cuguard::device_code {
namespace {

TEST(Registrations, ANameLeadsToItsImageUnlessAnotherHasItToo) {
  static constinit Registrations kernels;
  static elf::Module program;
  static elf::Module plugin;
  const char first = 0;
  const char second = 0;
  kernels.add("fill", &first, program);
  kernels.add("sum", &first, program);
  EXPECT_EQ(kernels.image_with("fill"), &first);
  EXPECT_EQ(kernels.image_with("fil"), nullptr);

  kernels.add("fill", &second, plugin);
  EXPECT_EQ(kernels.image_with("fill"), nullptr);
  EXPECT_EQ(kernels.image_with("sum"), &first);

  plugin.is_loaded = false;
  EXPECT_EQ(kernels.image_with("fill"), &first);
}

}  // namespace
}  // namespace cuguard::device_code
