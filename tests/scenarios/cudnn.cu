// cuDNN's descriptors and compute calls.

#include <cudnn.h>
#include <dlfcn.h>

#include <array>
#include <vector>

#include "scenario.hpp"

namespace {

constexpr float kOne = 1;
constexpr size_t kBytes = sizeof(float) * 2 * 4 * 8 * 8;
constexpr auto kSpatial = CUDNN_BATCHNORM_SPATIAL;

// A 2x4x8x8 layer with a 1x1 filter. `small` lacks one byte of a whole tensor.
struct Layer {
  cudnnHandle_t h = nullptr;
  cudnnTensorDescriptor_t t = nullptr;
  cudnnTensorDescriptor_t channels = nullptr;
  cudnnFilterDescriptor_t f = nullptr;
  cudnnConvolutionDescriptor_t conv = nullptr;
  cudnnActivationDescriptor_t relu = nullptr;
  cudnnPoolingDescriptor_t pool = nullptr;
  char* x = allocate(kBytes);
  char* y = allocate(kBytes);
  char* w = allocate(64);
  char* small = allocate(kBytes - 1);

  Layer() {
    cudnnCreate(&h);
    cudnnCreateTensorDescriptor(&t);
    cudnnCreateTensorDescriptor(&channels);
    cudnnCreateFilterDescriptor(&f);
    cudnnCreateConvolutionDescriptor(&conv);
    cudnnCreateActivationDescriptor(&relu);
    cudnnCreatePoolingDescriptor(&pool);
    cudnnSetTensor4dDescriptor(t, CUDNN_TENSOR_NCHW, CUDNN_DATA_FLOAT, 2, 4, 8, 8);
    cudnnDeriveBNTensorDescriptor(channels, t, kSpatial);
    cudnnSetFilter4dDescriptor(f, CUDNN_DATA_FLOAT, CUDNN_TENSOR_NCHW, 4, 4, 1, 1);
    cudnnSetConvolution2dDescriptor(conv, 0, 0, 1, 1, 1, 1, CUDNN_CROSS_CORRELATION, CUDNN_DATA_FLOAT);
    cudnnSetActivationDescriptor(relu, CUDNN_ACTIVATION_RELU, CUDNN_PROPAGATE_NAN, 0);
    cudnnSetPooling2dDescriptor(pool, CUDNN_POOLING_MAX, CUDNN_PROPAGATE_NAN, 1, 1, 0, 0, 1, 1);
  }

  ~Layer() {
    for (char* block : {x, y, w, small}) cudaFree(block);
    cudnnDestroyPoolingDescriptor(pool);
    cudnnDestroyActivationDescriptor(relu);
    cudnnDestroyConvolutionDescriptor(conv);
    cudnnDestroyFilterDescriptor(f);
    cudnnDestroyTensorDescriptor(channels);
    cudnnDestroyTensorDescriptor(t);
    cudnnDestroy(h);
  }

  // Each kind of compute call, with `last` as its last tensor.
  cudnnStatus_t call(int kind, void* last, void* workspace = nullptr, size_t size = 0) const {
    switch (kind) {
      case 0:
        return cudnnConvolutionForward(h, &kOne, t, x, f, w, conv, CUDNN_CONVOLUTION_FWD_ALGO_IMPLICIT_GEMM, workspace, size,
                                       &kOne, t, last);
      case 1:
        return cudnnConvolutionBackwardData(h, &kOne, f, w, t, x, conv, CUDNN_CONVOLUTION_BWD_DATA_ALGO_0, workspace, size, &kOne,
                                            t, last);
      case 2:
        return cudnnConvolutionBackwardFilter(h, &kOne, t, x, t, last, conv, CUDNN_CONVOLUTION_BWD_FILTER_ALGO_0, workspace, size,
                                              &kOne, f, w);
      case 3:
        return cudnnActivationForward(h, relu, &kOne, t, x, &kOne, t, last);
      case 4:
        return cudnnActivationBackward(h, relu, &kOne, t, x, t, x, t, x, &kOne, t, last);
      case 5:
        return cudnnPoolingForward(h, pool, &kOne, t, x, &kOne, t, last);
      case 6:
        return cudnnSoftmaxForward(h, CUDNN_SOFTMAX_ACCURATE, CUDNN_SOFTMAX_MODE_CHANNEL, &kOne, t, x, &kOne, t, last);
      case 7:
        return cudnnBatchNormalizationForwardTraining(h, kSpatial, &kOne, &kOne, t, x, t, last, channels, w, w, 1, nullptr,
                                                      nullptr, 1e-5, nullptr, nullptr);
      case 8:
        return cudnnBatchNormalizationForwardInference(h, kSpatial, &kOne, &kOne, t, x, t, last, channels, w, w, w, w, 1e-5);
      default:
        return cudnnAddTensor(h, &kOne, channels, w, &kOne, t, last);
    }
  }
  static constexpr int kKinds = 10;
};

// y = relu(x) through the backend API, for 64 floats.
struct Plan {
  cudnnHandle_t handle = nullptr;
  std::vector<cudnnBackendDescriptor_t> parts;
  cudnnBackendDescriptor_t plan = nullptr;

  void start(cudnnBackendDescriptorType_t type) { cudnnBackendCreateDescriptor(type, &parts.emplace_back()); }

  template <class T>
  void set(cudnnBackendAttributeName_t name, cudnnBackendAttributeType_t type, std::initializer_list<T> values) {
    CHECK(cudnnBackendSetAttribute(parts.back(), name, type, values.size(), values.begin()) == CUDNN_STATUS_SUCCESS);
  }

  void link(cudnnBackendAttributeName_t name, cudnnBackendDescriptor_t part) { set(name, CUDNN_TYPE_BACKEND_DESCRIPTOR, {part}); }

  cudnnBackendDescriptor_t tensor(int64_t id) {
    start(CUDNN_BACKEND_TENSOR_DESCRIPTOR);
    set(CUDNN_ATTR_TENSOR_DATA_TYPE, CUDNN_TYPE_DATA_TYPE, {CUDNN_DATA_FLOAT});
    set<int64_t>(CUDNN_ATTR_TENSOR_DIMENSIONS, CUDNN_TYPE_INT64, {1, 4, 4, 4});
    set<int64_t>(CUDNN_ATTR_TENSOR_STRIDES, CUDNN_TYPE_INT64, {64, 1, 16, 4});
    set<int64_t>(CUDNN_ATTR_TENSOR_BYTE_ALIGNMENT, CUDNN_TYPE_INT64, {16});
    set(CUDNN_ATTR_TENSOR_UNIQUE_ID, CUDNN_TYPE_INT64, {id});
    return finish();
  }

  cudnnBackendDescriptor_t finish() {
    CHECK(cudnnBackendFinalize(parts.back()) == CUDNN_STATUS_SUCCESS);
    return parts.back();
  }

  Plan() {
    cudnnCreate(&handle);
    const std::array tensors{tensor(1), tensor(2)};
    start(CUDNN_BACKEND_POINTWISE_DESCRIPTOR);
    set(CUDNN_ATTR_POINTWISE_MODE, CUDNN_TYPE_POINTWISE_MODE, {CUDNN_POINTWISE_RELU_FWD});
    set(CUDNN_ATTR_POINTWISE_MATH_PREC, CUDNN_TYPE_DATA_TYPE, {CUDNN_DATA_FLOAT});
    cudnnBackendDescriptor_t part = finish();
    start(CUDNN_BACKEND_OPERATION_POINTWISE_DESCRIPTOR);
    link(CUDNN_ATTR_OPERATION_POINTWISE_PW_DESCRIPTOR, part);
    link(CUDNN_ATTR_OPERATION_POINTWISE_XDESC, tensors[0]);
    link(CUDNN_ATTR_OPERATION_POINTWISE_YDESC, tensors[1]);
    part = finish();
    start(CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR);
    set(CUDNN_ATTR_OPERATIONGRAPH_HANDLE, CUDNN_TYPE_HANDLE, {handle});
    link(CUDNN_ATTR_OPERATIONGRAPH_OPS, part);
    part = finish();
    start(CUDNN_BACKEND_ENGINEHEUR_DESCRIPTOR);
    set(CUDNN_ATTR_ENGINEHEUR_MODE, CUDNN_TYPE_HEUR_MODE, {CUDNN_HEUR_MODE_A});
    link(CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH, part);
    part = finish();
    start(CUDNN_BACKEND_ENGINECFG_DESCRIPTOR);
    int64_t count = 0;
    cudnnBackendGetAttribute(part, CUDNN_ATTR_ENGINEHEUR_RESULTS, CUDNN_TYPE_BACKEND_DESCRIPTOR, 1, &count, &parts.back());
    part = parts.back();
    start(CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR);
    set(CUDNN_ATTR_EXECUTION_PLAN_HANDLE, CUDNN_TYPE_HANDLE, {handle});
    link(CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG, part);
    plan = finish();
  }

  ~Plan() {
    for (; !parts.empty(); parts.pop_back()) cudnnBackendDestroyDescriptor(parts.back());
    cudnnDestroy(handle);
  }

  cudnnStatus_t run(void* x, void* y) {
    start(CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR);
    set<int64_t>(CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS, CUDNN_TYPE_INT64, {1, 2});
    set(CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS, CUDNN_TYPE_VOID_PTR, {x, y});
    return cudnnBackendExecute(handle, plan, finish());
  }
};

template <class Descriptor>
void leak_one_of_two(cudnnStatus_t (*create)(Descriptor*), cudnnStatus_t (*destroy)(Descriptor)) {
  Descriptor descriptor = nullptr;
  create(&descriptor);
  create(&descriptor);
  destroy(descriptor);
}

}  // namespace

#define LEAK(Type) leak_one_of_two(cudnnCreate##Type, cudnnDestroy##Type)

SCENARIO(every_descriptor_type_leaks) {
  LEAK(TensorDescriptor);              // => leak count=1
  LEAK(FilterDescriptor);              // => leak count=1
  LEAK(ConvolutionDescriptor);         // => leak count=1
  LEAK(PoolingDescriptor);             // => leak count=1
  LEAK(ActivationDescriptor);          // => leak count=1
  LEAK(LRNDescriptor);                 // => leak count=1
  LEAK(OpTensorDescriptor);            // => leak count=1
  LEAK(ReduceTensorDescriptor);        // => leak count=1
  LEAK(TensorTransformDescriptor);     // => leak count=1
  LEAK(SpatialTransformerDescriptor);  // => leak count=1
  LEAK(DropoutDescriptor);             // => leak count=1
  LEAK(CTCLossDescriptor);             // => leak count=1
  LEAK(SeqDataDescriptor);             // => leak count=1
  LEAK(RNNDataDescriptor);             // => leak count=1
  LEAK(RNNDescriptor);                 // => leak count=1
  LEAK(AttnDescriptor);                // => leak count=1
  constexpr auto kOps = CUDNN_FUSED_SCALE_BIAS_ACTIVATION_CONV_BNSTATS;
  cudnnFusedOpsConstParamPack_t constants = nullptr;
  cudnnFusedOpsVariantParamPack_t variants = nullptr;
  cudnnFusedOpsPlan_t plan = nullptr;
  cudnnBackendDescriptor_t backend = nullptr;
  cudnnCreateFusedOpsConstParamPack(&constants, kOps);                      // => leak count=1
  cudnnCreateFusedOpsVariantParamPack(&variants, kOps);                     // => leak count=1
  cudnnCreateFusedOpsPlan(&plan, kOps);                                     // => leak count=1
  cudnnBackendCreateDescriptor(CUDNN_BACKEND_TENSOR_DESCRIPTOR, &backend);  // => leak count=1
}

SCENARIO(descriptor_function_that_was_looked_up) {
  void* library = dlopen("libcudnn.so.9", RTLD_LAZY);
  cudnnTensorDescriptor_t tensor = nullptr;
  auto* create = reinterpret_cast<decltype(&cudnnCreateTensorDescriptor)>(dlsym(library, "cudnnCreateTensorDescriptor"));
  CHECK(dlerror() == nullptr);
  create(&tensor);  // => leak count=1
}

SCENARIO(stale_descriptor_after_its_address_would_be_reused) {
  cudnnTensorDescriptor_t old = nullptr;
  cudnnTensorDescriptor_t fresh = nullptr;
  cudnnBackendDescriptor_t backend = nullptr;
  cudnnCreateTensorDescriptor(&old);  // => made
  cudnnDestroyTensorDescriptor(old);  // => released
  cudnnCreateTensorDescriptor(&fresh);
  cudnnSetTensor4dDescriptor(old, CUDNN_TENSOR_NHWC, CUDNN_DATA_HALF, 1, 2, 3, 4);   // => use-after-free
  cudnnDestroyTensorDescriptor(old);                                                 // => double-free
  cudnnDestroyPoolingDescriptor(reinterpret_cast<cudnnPoolingDescriptor_t>(fresh));  // => mismatched-free
  cudnnBackendCreateDescriptor(CUDNN_BACKEND_TENSOR_DESCRIPTOR, &backend);
  cudnnBackendDestroyDescriptor(backend);
  cudnnBackendFinalize(backend);  // => use-after-free
}

SCENARIO(compute_calls_that_just_fit) {
  const Layer layer;
  char* workspace = allocate(1 << 20);
  for (int kind = 0; kind < Layer::kKinds; ++kind) {
    CHECK(layer.call(kind, layer.y, workspace, 1 << 20) == CUDNN_STATUS_SUCCESS);
  }
  CHECK(layer.call(0, layer.y, layer.small + kBytes, 0) == CUDNN_STATUS_SUCCESS);
  cudaFree(workspace);
}

SCENARIO(tensor_size_follows_strides_and_data_type) {
  const Layer layer;
  cudnnSetTensor4dDescriptor(layer.t, CUDNN_TENSOR_NCHW, CUDNN_DATA_HALF, 2, 4, 8, 8);
  CHECK(layer.call(3, layer.y + kBytes / 2) == CUDNN_STATUS_SUCCESS);
  cudnnSetTensor4dDescriptorEx(layer.t, CUDNN_DATA_FLOAT, 2, 2, 8, 8, 256, 64, 8, 1);
  CHECK(layer.call(3, layer.y + kBytes / 4) == CUDNN_STATUS_SUCCESS);
  layer.call(3, layer.y + kBytes / 4 + 16);  // => out-of-bounds
}

// Each kind is called from a line of its own, and so is a finding of its own.
SIMULATED_SCENARIO(every_compute_call_checks_its_tensors) {
  const Layer layer;
  for (int kind = 0; kind < Layer::kKinds; ++kind) {
    layer.call(kind, nullptr);  // => null-argument findings=10
  }
}

SCENARIO(small_block_is_one_bug_for_all_its_users) {
  const Layer layer;           // => made
  layer.call(3, layer.small);  // => out-of-bounds
  layer.call(5, layer.small);
}

SCENARIO(workspace_and_stale_and_host_tensors) {
  const Layer layer;
  std::vector<char> host(kBytes);
  char* freed = allocate(kBytes);
  cudaFree(freed);                      // => released
  layer.call(0, layer.y, layer.w, 65);  // => out-of-bounds
  layer.call(6, freed);                 // => use-after-free
  layer.call(3, host.data());           // => host-pointer
  cudaDeviceSynchronize();
}

SCENARIO(descriptors_that_were_never_set) {
  const Layer layer;
  cudnnTensorDescriptor_t tensor = nullptr;
  cudnnPoolingDescriptor_t pooling = nullptr;
  size_t size = 0;
  cudnnCreateTensorDescriptor(&tensor);  // => made
  cudnnCreatePoolingDescriptor(&pooling);
  cudnnGetConvolutionForwardWorkspaceSize(layer.h, layer.t, layer.f, layer.conv, tensor, {}, &size);  // => unset-descriptor
  cudnnScaleTensor(layer.h, tensor, layer.y, &kOne);
  cudnnPoolingForward(layer.h, pooling, &kOne, layer.t, layer.x, &kOne, layer.t, layer.y);  // => unset-descriptor
  cudnnDestroyPoolingDescriptor(pooling);
  cudnnDestroyTensorDescriptor(tensor);
}

SCENARIO(handle_outlives_its_context) {
  cudnnHandle_t handle = nullptr;
  cudnnCreate(&handle);  // => made
  cudaDeviceReset();     // => released
  cudnnDestroy(handle);  // => use-after-free
}

GPU_SCENARIO(pointers_in_a_variant_pack) {
  Plan plan;
  std::array<float, 64> host{};
  char* block = allocate(256);
  char* freed = allocate(256);
  CHECK(plan.run(block, block) == CUDNN_STATUS_SUCCESS);
  cudaFree(freed);               // => released
  plan.run(block, block + 16);   // => out-of-bounds
  plan.run(freed, block);        // => use-after-free
  plan.run(host.data(), block);  // => host-pointer
  cudaFree(block);
}

SCENARIO(what_cudnn_allows_to_be_left_out) {
  const Layer layer;
  cudnnLRNDescriptor_t lrn = nullptr;
  cudnnDropoutDescriptor_t dropout = nullptr;
  cudnnConvolutionFwdAlgoPerf_t best;
  int found = 0;
  cudnnCreateLRNDescriptor(&lrn);
  cudnnCreateDropoutDescriptor(&dropout);
  CHECK(cudnnLRNCrossChannelForward(layer.h, lrn, CUDNN_LRN_CROSS_CHANNEL_DIM1, &kOne, layer.t, layer.x, &kOne, layer.t,
                                    layer.y) == 0);
  CHECK(cudnnFindConvolutionForwardAlgorithmEx(layer.h, layer.t, layer.x, layer.f, layer.w, layer.conv, layer.t, layer.y, 1,
                                               &found, &best, nullptr, 1 << 20) == 0);
  CHECK(cudnnSetDropoutDescriptor(dropout, layer.h, 0.5, nullptr, 64, 1) == 0);
  cudnnDestroyDropoutDescriptor(dropout);
  cudnnDestroyLRNDescriptor(lrn);
}

// No RNN or attention is set up, so only the simulated device would take these calls.
SIMULATED_SCENARIO(sequences_have_the_size_of_their_descriptors) {
  const Layer layer;
  cudnnRNNDataDescriptor_t steps = nullptr;
  cudnnSeqDataDescriptor_t words = nullptr;
  cudnnCreateRNNDataDescriptor(&steps);
  cudnnCreateSeqDataDescriptor(&words);
  const std::array<int, 2> lengths{3, 1};
  const auto recur = [&](cudnnRNNDataLayout_t layout, void* out) {
    CHECK(cudnnSetRNNDataDescriptor(steps, CUDNN_DATA_FLOAT, layout, 3, 2, 4, lengths.data(), nullptr) == 0);
    cudnnRNNForward(layer.h, nullptr, CUDNN_FWD_MODE_INFERENCE, nullptr, steps, layer.x, steps, out, nullptr, nullptr, nullptr,
                    nullptr, nullptr, nullptr, 8, layer.x, 0, nullptr, 0, nullptr);
  };
  recur(CUDNN_RNN_DATA_LAYOUT_SEQ_MAJOR_PACKED, layer.w);
  recur(CUDNN_RNN_DATA_LAYOUT_SEQ_MAJOR_PACKED, layer.y + kBytes - 60);  // => out-of-bounds
  recur(CUDNN_RNN_DATA_LAYOUT_SEQ_MAJOR_UNPACKED, layer.w);              // => out-of-bounds
  const std::array<int, 4> sizes{4, 2, 1, 64};
  const std::array<cudnnSeqDataAxis_t, 4> axes{CUDNN_SEQDATA_TIME_DIM, CUDNN_SEQDATA_BATCH_DIM, CUDNN_SEQDATA_BEAM_DIM,
                                               CUDNN_SEQDATA_VECT_DIM};
  CHECK(cudnnSetSeqDataDescriptor(words, CUDNN_DATA_FLOAT, 4, sizes.data(), axes.data(), 2, lengths.data(), nullptr) == 0);
  const auto attend = [&](void* out) {
    const auto* on_device = reinterpret_cast<const int*>(layer.w);
    cudnnMultiHeadAttnForward(layer.h, nullptr, -1, nullptr, nullptr, on_device, on_device, words, layer.x, nullptr, words,
                              layer.x, words, layer.x, words, out, 0, nullptr, 0, nullptr, 0, nullptr);
  };
  attend(layer.y);
  attend(layer.small);  // => out-of-bounds
  cudnnDestroySeqDataDescriptor(words);
  cudnnDestroyRNNDataDescriptor(steps);
}

SCENARIO(a_layer_runs_on_the_stream_of_its_handle) {
  const Layer layer;
  const Stream own;
  const Stream other;
  cudnnSetStream(layer.h, own);
  cudaMemsetAsync(layer.x, 0, kBytes, own);
  CHECK(layer.call(0, layer.y) == CUDNN_STATUS_SUCCESS);
  cudaDeviceSynchronize();
  CHECK(layer.call(0, layer.y) == CUDNN_STATUS_SUCCESS);  // => raced
  cudaMemcpyAsync(layer.small, layer.x, 4, cudaMemcpyDeviceToDevice, other);
  cudaMemcpyAsync(layer.small, layer.y, 4, cudaMemcpyDeviceToDevice, other);  // => stream-race
}

GPU_SCENARIO(a_plan_writes_only_its_outputs) {
  Plan plan;
  const Array<float> x(64);
  const Array<float> y(64);
  const Array<float> copy(1);
  const Stream other;
  CHECK(plan.run(x, y) == CUDNN_STATUS_SUCCESS);
  CHECK(plan.run(x, y) == CUDNN_STATUS_SUCCESS);  // => raced
  cudaMemcpyAsync(copy, x, 4, cudaMemcpyDeviceToDevice, other);
  cudaMemcpyAsync(copy, y, 4, cudaMemcpyDeviceToDevice, other);  // => stream-race
}
