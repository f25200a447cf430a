// Every function of cuDNN.

#include "tables/cudnn_objects.hpp"

constexpr cuguard::preload::Api kCudnn{cuguard::preload::Layer::library, CUDNN_STATUS_BAD_PARAM,
                                       CUDNN_STATUS_NOT_SUPPORTED, "cudnnGetErrorString"};

#define CUGUARD_FUNCTION(symbol, ...) CUGUARD_EXPORT_TYPED(symbol, kCudnn, __VA_ARGS__)
#include "api/cudnn.inc"
