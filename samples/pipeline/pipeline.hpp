// Convolution, bias, ReLU and pooling with cuDNN, and six ways to get them wrong.
#pragma once

#include <cuda_runtime.h>
#include <cudnn.h>

#include <vector>

#include "reference.hpp"

struct Bugs {
  bool leaks_descriptors = false;
  bool leaks_workspace = false;
  bool has_small_output = false;
  bool has_unset_output = false;
  bool has_host_output = false;
  bool destroys_handle_twice = false;
};

class Pipeline {
 public:
  Pipeline(const Weights& weights, const Bugs& bugs) : bugs_(bugs) {
    cudnnCreate(&handle_);
    describe_layers();
    cudaMalloc(&image_, bytes_of(kChannels, kSide));
    cudaMalloc(&filters_, weights.filters.size() * sizeof(float));
    cudaMalloc(&biases_, weights.biases.size() * sizeof(float));
    cudaMalloc(&features_, bytes_of(kFilters, bugs.has_small_output ? kPooledSide : kSide));
    cudaMalloc(&pooled_, bytes_of(kFilters, kPooledSide));
    cudnnGetConvolutionForwardWorkspaceSize(handle_, image_shape_, filter_shape_, convolution_,
                                            feature_shape_, kAlgorithm, &workspace_bytes_);
    workspace_bytes_ = std::max(workspace_bytes_, size_t{1} << 20);
    cudaMalloc(&workspace_, workspace_bytes_);  // BUG leak-workspace: never freed.
    cudaMemcpy(filters_, weights.filters.data(), weights.filters.size() * sizeof(float),
               cudaMemcpyHostToDevice);
    cudaMemcpy(biases_, weights.biases.data(), weights.biases.size() * sizeof(float),
               cudaMemcpyHostToDevice);
  }

  Pipeline(const Pipeline&) = delete;
  Pipeline& operator=(const Pipeline&) = delete;

  ~Pipeline() {
    for (float* buffer : {image_, filters_, biases_, features_, pooled_}) cudaFree(buffer);
    if (!bugs_.leaks_workspace) cudaFree(workspace_);
    for (cudnnTensorDescriptor_t shape : {image_shape_, feature_shape_, pooled_shape_}) {
      cudnnDestroyTensorDescriptor(shape);
    }
    cudnnDestroyFilterDescriptor(filter_shape_);
    cudnnDestroyConvolutionDescriptor(convolution_);
    cudnnDestroyActivationDescriptor(relu_);
    cudnnDestroyPoolingDescriptor(pooling_);
    cudnnDestroy(handle_);
    if (bugs_.destroys_handle_twice) cudnnDestroy(handle_);  // BUG double-destroy
  }

  void run(const std::vector<float>& image, std::vector<float>& output) {
    cudaMemcpy(image_, image.data(), bytes_of(kChannels, kSide), cudaMemcpyHostToDevice);
    convolve();
    finish(output);
  }

 private:
  static constexpr auto kAlgorithm = CUDNN_CONVOLUTION_FWD_ALGO_IMPLICIT_PRECOMP_GEMM;

  static size_t bytes_of(size_t channels, size_t side) {
    return channels * side * side * sizeof(float);
  }

  static void describe(cudnnTensorDescriptor_t shape, int channels, int side) {
    cudnnSetTensor4dDescriptor(shape, CUDNN_TENSOR_NCHW, CUDNN_DATA_FLOAT, 1, channels, side, side);
  }

  void describe_layers() {
    cudnnCreateTensorDescriptor(&image_shape_);
    cudnnCreateTensorDescriptor(&feature_shape_);
    cudnnCreateTensorDescriptor(&pooled_shape_);
    describe(image_shape_, kChannels, kSide);
    describe(feature_shape_, kFilters, kSide);
    if (!bugs_.has_unset_output) describe(pooled_shape_, kFilters, kPooledSide);
    cudnnCreateFilterDescriptor(&filter_shape_);
    cudnnSetFilter4dDescriptor(filter_shape_, CUDNN_DATA_FLOAT, CUDNN_TENSOR_NCHW, kFilters,
                               kChannels, 3, 3);
    cudnnCreateConvolutionDescriptor(&convolution_);
    cudnnSetConvolution2dDescriptor(convolution_, 1, 1, 1, 1, 1, 1, CUDNN_CROSS_CORRELATION,
                                    CUDNN_DATA_FLOAT);
    cudnnSetConvolutionMathType(convolution_, CUDNN_FMA_MATH);
    cudnnCreateActivationDescriptor(&relu_);
    cudnnSetActivationDescriptor(relu_, CUDNN_ACTIVATION_RELU, CUDNN_PROPAGATE_NAN, 0);
    cudnnCreatePoolingDescriptor(&pooling_);
    cudnnSetPooling2dDescriptor(pooling_, CUDNN_POOLING_MAX, CUDNN_PROPAGATE_NAN, 2, 2, 0, 0, 2, 2);
  }

  void convolve() {
    // BUG small-output: the block is sized for 112x112, and receives 224x224.
    cudnnConvolutionForward(handle_, &one_, image_shape_, image_, filter_shape_, filters_,
                            convolution_, kAlgorithm, workspace_, workspace_bytes_, &zero_,
                            feature_shape_, features_);
  }

  void finish(std::vector<float>& output) {
    cudnnTensorDescriptor_t bias_shape = nullptr;
    cudnnCreateTensorDescriptor(&bias_shape);  // BUG leak-descriptors: one for each batch.
    describe(bias_shape, kFilters, 1);
    cudnnAddTensor(handle_, &one_, bias_shape, biases_, &one_, feature_shape_, features_);
    if (!bugs_.leaks_descriptors) cudnnDestroyTensorDescriptor(bias_shape);
    cudnnActivationForward(handle_, relu_, &one_, feature_shape_, features_, &zero_, feature_shape_,
                           features_);

    // BUG host-output: the GPU cannot write to a std::vector.
    // BUG unset-output: pooled_shape_ was created, and never set.
    float* target = bugs_.has_host_output ? output.data() : pooled_;
    cudnnPoolingForward(handle_, pooling_, &one_, feature_shape_, features_, &zero_, pooled_shape_,
                        target);
    cudaMemcpy(output.data(), pooled_, bytes_of(kFilters, kPooledSide), cudaMemcpyDeviceToHost);
  }

  const Bugs bugs_;
  const float one_ = 1;
  const float zero_ = 0;
  cudnnHandle_t handle_ = nullptr;
  cudnnTensorDescriptor_t image_shape_ = nullptr;
  cudnnTensorDescriptor_t feature_shape_ = nullptr;
  cudnnTensorDescriptor_t pooled_shape_ = nullptr;
  cudnnFilterDescriptor_t filter_shape_ = nullptr;
  cudnnConvolutionDescriptor_t convolution_ = nullptr;
  cudnnActivationDescriptor_t relu_ = nullptr;
  cudnnPoolingDescriptor_t pooling_ = nullptr;
  float* image_ = nullptr;
  float* filters_ = nullptr;
  float* biases_ = nullptr;
  float* features_ = nullptr;
  float* pooled_ = nullptr;
  void* workspace_ = nullptr;
  size_t workspace_bytes_ = 0;
};
