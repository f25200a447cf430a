#include <gtest/gtest.h>

#include "model/vendor.hpp"

namespace cuguard {
namespace {

TEST(Vendors, AreKnownByTheirVersionedLibraries) {
  EXPECT_EQ(vendor_of_module("/x/libcudnn_ops.so.9"), "cuDNN");
  EXPECT_EQ(vendor_of_module("/x/libcudnn_layers.so"), "");
  EXPECT_TRUE(is_nvidia_module("/x/libcudart.faf08d9a.so.13"));
}

TEST(Vendors, AreKnownByTheirPlainNameToo) {
  EXPECT_EQ(vendor_of_module("/usr/lib/libnccl.so"), "NCCL");
  EXPECT_EQ(vendor_of_module("/usr/lib/libnccl_wrapper.so"), "");
}

}  // namespace
}  // namespace cuguard
