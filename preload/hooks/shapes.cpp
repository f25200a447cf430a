#include "hooks/shapes.hpp"

#include <numeric>

#include "api/operand_rules.hpp"

// cuBLAS's headers are not needed to build.
extern "C" int cublasLtMatrixLayoutGetAttribute(std::uint64_t layout, int attribute, void* value,
                                                std::size_t size, std::size_t* written);

namespace cuguard::preload {
namespace {

using Sizes = std::array<int, CUDNN_DIM_MAX>;

Shape shape_from(const Sizes& dimensions, int rank, cudnnDataType_t type) {
  return {{dimensions.begin(), dimensions.begin() + std::clamp(rank, 0, CUDNN_DIM_MAX)},
          {},
          element_bits(type)};
}

Shape tensor_shape(const Call& call, cudnnTensorDescriptor_t tensor) {
  Sizes dimensions{};
  Sizes strides{};
  int rank = 0;
  auto type = CUDNN_DATA_FLOAT;
  if (auto* get = CUGUARD_SIBLING(call, cudnnGetTensorNdDescriptor)) {
    get(tensor, CUDNN_DIM_MAX, &type, &rank, dimensions.data(), strides.data());
  }
  Shape shape = shape_from(dimensions, rank, type);
  // A vectorized tensor is packed, and its dimensions count the bytes of its vectors.
  if (type != CUDNN_DATA_INT8x4 && type != CUDNN_DATA_UINT8x4 && type != CUDNN_DATA_INT8x32) {
    shape.strides.assign(strides.begin(), strides.begin() + std::ssize(shape.dimensions));
  }
  return shape;
}

Shape filter_shape(const Call& call, cudnnFilterDescriptor_t filter) {
  Sizes dimensions{};
  int rank = 0;
  auto type = CUDNN_DATA_FLOAT;
  auto format = CUDNN_TENSOR_NCHW;
  if (auto* get = CUGUARD_SIBLING(call, cudnnGetFilterNdDescriptor)) {
    get(filter, CUDNN_DIM_MAX, &type, &format, &rank, dimensions.data());
  }
  return shape_from(dimensions, rank, type);
}

Shape rnn_data_shape(const Call& call, cudnnRNNDataDescriptor_t data) {
  auto type = CUDNN_DATA_FLOAT;
  auto layout = CUDNN_RNN_DATA_LAYOUT_SEQ_MAJOR_UNPACKED;
  int longest = 0;
  int batch = 0;
  int width = 0;
  double padding = 0;
  std::vector<int> lengths;
  const auto ask = [&, get = CUGUARD_SIBLING(call, cudnnGetRNNDataDescriptor)] {
    return get != nullptr &&
           get(data, &type, &layout, &longest, &batch, &width, static_cast<int>(lengths.size()),
               lengths.data(), &padding) == CUDNN_STATUS_SUCCESS;
  };
  if (!ask() || batch <= 0) return {};
  if (layout != CUDNN_RNN_DATA_LAYOUT_SEQ_MAJOR_PACKED) {
    return shape_from({longest, batch, width}, 3, type);
  }
  lengths.resize(batch);
  return ask() ? shape_from({std::reduce(lengths.begin(), lengths.end()), width}, 2, type)
               : Shape::unknown();
}

Shape sequence_shape(const Call& call, cudnnSeqDataDescriptor_t data) {
  Sizes dimensions{};
  int rank = 0;
  auto type = CUDNN_DATA_FLOAT;
  if (auto* get = CUGUARD_SIBLING(call, cudnnGetSeqDataDescriptor)) {
    get(data, &type, &rank, CUDNN_SEQDATA_DIM_COUNT, dimensions.data(), nullptr, nullptr, 0,
        nullptr, nullptr);
  }
  return shape_from(dimensions, rank, type);
}

Shape layout_shape(const Call& call, std::uint64_t layout) {
  // cublasLtMatrixLayoutAttribute_t.
  enum { kType, kOrder, kRows, kColumns, kStep, kCount, kStride, kPlaneOffset, kBatchMode };
  auto* const get = CUGUARD_SIBLING(call, cublasLtMatrixLayoutGetAttribute);
  if (get == nullptr) return Shape::unknown();
  const auto ask = [&]<class T>(int attribute, T value) {
    std::size_t written = 0;
    get(layout, attribute, &value, sizeof value, &written);
    return static_cast<std::int64_t>(value);
  };
  // Beyond the orders by columns and by rows, the layouts are tiled.
  const std::int64_t order = ask(kOrder, -1);
  Shape shape{{ask(kRows, 1L), ask(kColumns, 1L)}, {1, ask(kStep, 0L)}, 0};
  if ((order != 0 && order != 1) || ask(kPlaneOffset, 0L) != 0 || ask(kBatchMode, 0) != 0) {
    return shape.is_empty() ? shape : Shape::unknown();
  }
  shape.element_bits = api::element_bits_of(ask(kType, -1));
  if (order == 1) std::swap(shape.strides[0], shape.strides[1]);
  if (const std::int64_t count = ask(kCount, 1); count != 1) {
    shape.dimensions.push_back(count);
    shape.strides.push_back(std::max(ask(kStride, 0L), 0L));
  }
  return shape;
}

}  // namespace

std::uint64_t element_bits(cudnnDataType_t type) {
  // In the order of cudnn_graph.h, whose later types older headers lack. A boolean may be one bit.
  constexpr auto kBits = std::to_array<std::uint8_t>(
      {32, 64, 16, 8, 32, 8, 8, 8, 8, 16, 64, 1, 8, 8, 32, 8, 4, 4, 4, 32, 64, 128});
  const auto index = static_cast<std::size_t>(type);
  return index < kBits.size() ? kBits.at(index) : 0;
}

Shape read_shape(const Call& call, const Handle& descriptor) {
  using namespace resources;
  const auto& [resource, value, context] = descriptor;
  if (resource == &k_cudnnTensorDescriptor_t) {
    return tensor_shape(call, reinterpret_cast<cudnnTensorDescriptor_t>(value));
  }
  if (resource == &k_cudnnFilterDescriptor_t) {
    return filter_shape(call, reinterpret_cast<cudnnFilterDescriptor_t>(value));
  }
  if (resource == &k_cudnnRNNDataDescriptor_t) {
    return rnn_data_shape(call, reinterpret_cast<cudnnRNNDataDescriptor_t>(value));
  }
  if (resource == &k_cudnnSeqDataDescriptor_t) {
    return sequence_shape(call, reinterpret_cast<cudnnSeqDataDescriptor_t>(value));
  }
  return resource == &k_cublasLtMatrixLayout_t ? layout_shape(call, value) : Shape::unknown();
}

}  // namespace cuguard::preload
