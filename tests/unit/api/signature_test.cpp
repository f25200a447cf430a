#include <gtest/gtest.h>

#include "api/names.hpp"
#include "api/signature.hpp"

namespace cuguard::api {
namespace {

using resources::k_CUevent;
using resources::k_CUstream;

TEST(ApiSignatures, PlaceHandlesAsTheCallingConventionDoes) {
  // Floats take no slot, and a structure that does not fit the registers goes to the stack whole.
  const Signature& signature = SignatureOf<void(Out<k_CUevent>, Float, Floats<2>, Words<2>,
                                                Words<2>, Words<2>, In<k_CUstream>, Word)>::kValue;
  EXPECT_EQ(signature.stream_slot, 5);
  EXPECT_EQ(signature.stack_words, 3);
  ASSERT_EQ(signature.handles.size(), 2U);
  EXPECT_EQ(signature.handles[0], (HandleParameter{&k_CUevent, 0, true}));
}

TEST(ApiNames, AreLookedUpWhole) {
  EXPECT_EQ(&api_of("cudaMalloc"), &apis::runtime);
  EXPECT_EQ(&api_of("cuMemAlloc"), &apis::driver);
  EXPECT_EQ(api_of("cublasCreate").vendor, "cuBLAS");
  EXPECT_EQ(&api_of("cudnnOfMyOwn"), &apis::host);
}

}  // namespace
}  // namespace cuguard::api
