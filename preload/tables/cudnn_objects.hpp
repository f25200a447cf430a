// The objects of cuDNN.
#pragma once

#include <cudnn.h>

#include "intercept/function.hpp"

#define CUDNN_OBJECT(type, description, is_plain)                                         \
  CUGUARD_OBJECT(cudnn##type##_t, .name = (description), .release = "cudnnDestroy" #type, \
                 .is_plain_data = (is_plain))

// clang-format off
CUGUARD_OBJECT(cudnnHandle_t, .name = "cuDNN handle", .release = "cudnnDestroy",
               .dies_with_context = true, .is_library_handle = true)

CUDNN_OBJECT(TensorDescriptor,             "tensor descriptor",              true)
CUDNN_OBJECT(FilterDescriptor,             "filter descriptor",              true)
CUDNN_OBJECT(ConvolutionDescriptor,        "convolution descriptor",         true)
CUDNN_OBJECT(PoolingDescriptor,            "pooling descriptor",             true)
CUDNN_OBJECT(ActivationDescriptor,         "activation descriptor",          true)
CUDNN_OBJECT(LRNDescriptor,                "LRN descriptor",                 true)
CUDNN_OBJECT(OpTensorDescriptor,           "tensor-operation descriptor",    true)
CUDNN_OBJECT(ReduceTensorDescriptor,       "reduction descriptor",           true)
CUDNN_OBJECT(TensorTransformDescriptor,    "tensor-transform descriptor",    true)
CUDNN_OBJECT(SpatialTransformerDescriptor, "spatial-transformer descriptor", true)
CUDNN_OBJECT(DropoutDescriptor,            "dropout descriptor",             true)
CUDNN_OBJECT(CTCLossDescriptor,            "CTC-loss descriptor",            true)
CUDNN_OBJECT(SeqDataDescriptor,            "sequence-data descriptor",       true)
CUDNN_OBJECT(RNNDataDescriptor,            "RNN-data descriptor",            true)
CUDNN_OBJECT(RNNDescriptor,                "RNN descriptor",                 false)
CUDNN_OBJECT(AttnDescriptor,               "attention descriptor",           false)
CUDNN_OBJECT(FusedOpsConstParamPack,       "fused-operations constant pack", false)
CUDNN_OBJECT(FusedOpsVariantParamPack,     "fused-operations variant pack",  false)
CUDNN_OBJECT(FusedOpsPlan,                 "fused-operations plan",          false)
// clang-format on

namespace cuguard::preload {

// Its type is void*, so its functions are hooked by name.
inline constexpr Resource kBackendDescriptor{.name = "backend descriptor",
                                             .release = "cudnnBackendDestroyDescriptor"};

}  // namespace cuguard::preload
