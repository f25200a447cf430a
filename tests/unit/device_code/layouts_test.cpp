#include <gtest/gtest.h>

#include "device_code/layouts.hpp"
#include "os/files.hpp"

namespace cuguard::device_code {
namespace {

class DeviceCodeForms : public testing::TestWithParam<const char*> {};

// Each is tests/programs/layouts.cu, compiled in another way.
TEST_P(DeviceCodeForms, GiveTheSameLayouts) {
  const Layouts code =
      read_layouts(read_required_file(std::string(CUGUARD_DEVICE_CODE_DIR "/") + GetParam()));
  EXPECT_EQ(code.kernels.at("mixed"), (std::vector<Parameter>{{0, 1}, {8, 8}, {16, 24}, {40, 2}}));
  EXPECT_EQ(code.kernels.at("large"), (std::vector<Parameter>{{0, 20000}, {20000, 8}}));
  EXPECT_TRUE(code.kernels.at("bare").empty());
}

INSTANTIATE_TEST_SUITE_P(All, DeviceCodeForms,
                         testing::Values("cubin", "ptx", "fat", "fat_zstd", "fat_lz4_ptx"));

}  // namespace
}  // namespace cuguard::device_code
