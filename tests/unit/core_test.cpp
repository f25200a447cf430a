#include <gtest/gtest.h>

#include "model/resource.hpp"
#include "model/vendor.hpp"
#include "options/options.hpp"
#include "text/error.hpp"
#include "text/quantities.hpp"
#include "text/signature.hpp"
#include "text/strings.hpp"

namespace cuguard {
namespace {

TEST(Text, BytesRoundWithoutReachingTheNextUnit) {
  EXPECT_EQ(format_bytes(1023), "1023 B");
  EXPECT_EQ(format_bytes(4096), "4.0 KiB");
  EXPECT_EQ(format_bytes((1 << 20) - 1), "1.0 MiB");
  EXPECT_EQ(format_bytes(UINT64_MAX), "16.0 EiB");
}

TEST(Text, GlobsMatchWholeTexts) {
  EXPECT_TRUE(matches_glob("a*b*c", "a-c-b-c"));
  EXPECT_TRUE(matches_glob("*", ""));
  EXPECT_FALSE(matches_glob("ab*ba", "aba"));
  EXPECT_FALSE(matches_glob("a*b", "a-b-"));
}

TEST(Options, TakeQuotesBareSwitchesAndUnderscores) {
  const Options options = parse_options(" json='a b.json'\tpassive Error_Exitcode=7 ");
  EXPECT_EQ(options.json, "a b.json");
  EXPECT_TRUE(options.passive);
  EXPECT_EQ(options.error_exitcode, 7U);
}

TEST(Options, RefuseWhatMakesNoSense) {
  for (const char* text : {"json", "json=", "json='a", "passive=2", "error-exitcode=-1",
                           "interval=20", "fail-allocation=0"}) {
    EXPECT_THROW(parse_options(text), Error) << text;
  }
}

TEST(Options, ReachTheProcessWhateverIsInAPath) {
  Options options;
  options.run = "/a b/\"c\" \\d'e passive=1";
  options.suppressions = {"x y"};
  const Options read = parse_options(process_options_text(options));
  EXPECT_EQ(read.run, options.run);
  EXPECT_EQ(read.suppressions, options.suppressions);
  EXPECT_FALSE(read.passive);
}

TEST(Names, AreAsUsersWriteThem) {
  EXPECT_EQ(spoken_name("cuMemcpyHtoD_v2_ptds"), "cuMemcpyHtoD");
  EXPECT_EQ(spoken_name("__cudaLaunchKernel_ptsz"), "cudaLaunchKernel");
  EXPECT_EQ(spoken_name("cudnnSetRNNDescriptor_v8"), "cudnnSetRNNDescriptor_v8");
}

TEST(Vendors, AreKnownByTheirVersionedLibraries) {
  EXPECT_EQ(vendor_of_module("/x/libcudnn_ops.so.9"), "cuDNN");
  EXPECT_EQ(vendor_of_module("/x/libcudnn_layers.so"), "");
  EXPECT_TRUE(is_nvidia_module("/x/libcudart.faf08d9a.so.13"));
}

TEST(Signatures, SplitAtTheOutermostCommas) {
  const Signature signature = parse_signature(
      "void ops::run<std::pair<int, int>, 4>(std::pair<int, int>, float const*, void (*)(int, "
      "int))");
  EXPECT_EQ(signature.name, "ops::run<std::pair<int, int>, 4>");
  ASSERT_EQ(signature.parameters.size(), 3U);
  EXPECT_FALSE(is_data_pointer(signature.parameters[0]));
  EXPECT_TRUE(is_data_pointer(signature.parameters[1]));
  EXPECT_FALSE(is_data_pointer(signature.parameters[2]));
  EXPECT_TRUE(is_data_pointer("float (*) [16]"));
  EXPECT_FALSE(is_data_pointer("View<float*>"));
  EXPECT_EQ(parse_signature("Model::operator()(int) const [clone .cold]").name,
            "Model::operator()");
}

}  // namespace
}  // namespace cuguard
