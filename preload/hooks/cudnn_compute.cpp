// cuDNN's compute calls, and the descriptors that they read.

#include <algorithm>

#include "hooks/cudnn_types.hpp"
#include "hooks/hook.hpp"

namespace cuguard::preload {
namespace {

// A rule names a function's parameters in order, less the floating-point ones:
//
//   xDesc        a descriptor (any name that ends so); it gives the shape of the data after it
//   x, x?        a data pointer; with `?` it may be null, and its descriptor then too
//   workspace#   a workspace, and its size in the next parameter
//   _            anything else
struct Place {
  std::string_view name;
  std::uint8_t slot = 0;
  std::uint8_t descriptor_slot = 0;  // Zero for a workspace.
  bool is_optional = false;
};

struct Rule {
  consteval explicit Rule(std::string_view parameters) {
    std::uint8_t descriptor_slot = 0;
    for (std::uint8_t slot = 0; !parameters.empty(); ++slot) {
      std::string_view word = parameters.substr(0, parameters.find(' '));
      parameters.remove_prefix(std::min(word.size() + 1, parameters.size()));
      if (word.ends_with("Desc")) {
        descriptor_slot = slot;
      } else if (word.ends_with('#')) {
        places.at(count++) = {word.substr(0, word.size() - 1), slot++, 0, false};
      } else if (word != "_") {
        const bool is_optional = word.ends_with('?');
        word.remove_suffix(is_optional ? 1 : 0);
        places.at(count++) = {word, slot, descriptor_slot, is_optional};
      }
    }
  }

  std::array<Place, 16> places{};
  std::size_t count = 0;
};

Shape read_shape(const Call& call, const Handle& descriptor) {
  std::array<int, CUDNN_DIM_MAX> dimensions{};
  std::array<int, CUDNN_DIM_MAX> strides{};
  int rank = 0;
  auto type = CUDNN_DATA_FLOAT;
  const bool is_filter = descriptor.resource == &resources::k_cudnnFilterDescriptor_t;
  if (is_filter) {
    auto format = CUDNN_TENSOR_NCHW;
    if (auto* get = CUGUARD_SIBLING(call, cudnnGetFilterNdDescriptor)) {
      get(reinterpret_cast<cudnnFilterDescriptor_t>(descriptor.value), CUDNN_DIM_MAX, &type,
          &format, &rank, dimensions.data());
    }
  } else if (auto* get = CUGUARD_SIBLING(call, cudnnGetTensorNdDescriptor)) {
    get(reinterpret_cast<cudnnTensorDescriptor_t>(descriptor.value), CUDNN_DIM_MAX, &type, &rank,
        dimensions.data(), strides.data());
  }
  rank = std::clamp(rank, 0, CUDNN_DIM_MAX);
  Shape shape{{dimensions.begin(), dimensions.begin() + rank},
              {strides.begin(), strides.begin() + (is_filter ? 0 : rank)},
              element_size(type)};
  // A vectorized tensor is packed, and has a byte for each of the elements that it counts.
  if (type == CUDNN_DATA_INT8x4 || type == CUDNN_DATA_UINT8x4 || type == CUDNN_DATA_INT8x32) {
    shape = {shape.dimensions, {}, 1};
  }
  return shape;
}

using Handles = boost::container::small_vector<Handle, 16>;

Handles descriptors_of(const Call& call) {
  Handles descriptors;
  for (const api::HandleParameter& parameter : call.handle_parameters()) {
    if (!parameter.is_output && parameter.resource->is_plain_data) {
      descriptors.push_back(call.handle(parameter));
    }
  }
  return descriptors;
}

Handle handle_at(const Call& call, std::size_t slot) {
  return call.handle(
      *std::ranges::find(call.handle_parameters(), slot, &api::HandleParameter::slot));
}

Status compute_by(Call& call, const Rule& rule, bool reads_all_descriptors) {
  boost::container::small_vector<Operand, Rule{""}.places.size()> operands;
  for (const Place& place : std::span(rule.places.data(), rule.count)) {
    const auto address = call.argument<Address>(place.slot);
    if (place.descriptor_slot == 0) {
      operands.push_back({place.name, address, {}, call.argument<std::size_t>(place.slot + 1)});
    } else {
      operands.push_back(
          {place.name, address, handle_at(call, place.descriptor_slot), 0, place.is_optional});
    }
  }
  const Handles descriptors = reads_all_descriptors ? descriptors_of(call) : Handles();
  return call.submit(
      events::Compute{{handle_at(call, 0)},
                      {operands.data(), operands.size()},
                      {descriptors.data(), descriptors.size()},
                      [&](const Handle& descriptor) { return read_shape(call, descriptor); }});
}

Status enter(Call& call) { return call.submit(events::Enter{handle_at(call, 0)}); }

Status describe(Call& call) {
  if (call.submit() != CUDNN_STATUS_SUCCESS) return call.status();
  for (const Handle& descriptor : descriptors_of(call)) call.tell(events::Describe{descriptor});
  return CUDNN_STATUS_SUCCESS;
}

Status consult(Call& call) {
  const Status status = call.submit();
  if (!status::is_cudnn_bad_parameter(status)) return status;
  const Handles descriptors = descriptors_of(call);
  call.tell(events::RejectedDescriptors{
      {descriptors.data(), descriptors.size()},
      [&](const Handle& descriptor) { return read_shape(call, descriptor); }});
  return status;
}

template <std::size_t kSize>
struct Text {
  consteval Text(const char (&text)[kSize]) { std::copy_n(text, kSize, letters.begin()); }
  std::array<char, kSize> letters{};
};

template <Text kParameters, bool kReadsAllDescriptors>
Status compute(Call& call) {
  static constexpr Rule kRule{kParameters.letters.data()};
  return compute_by(call, kRule, kReadsAllDescriptors);
}

}  // namespace

CUGUARD_HOOK(enter_handle, enter)
CUGUARD_HOOK(set_descriptors, describe)
CUGUARD_HOOK(read_descriptors, consult)

#define COMPUTE(name, parameters) CUGUARD_HOOK(name, compute<parameters, true>)

// Batch normalization takes an activation descriptor that it reads only in some modes.
#define NORMALIZE(name, parameters) CUGUARD_HOOK(name, compute<parameters, false>)

// clang-format off
COMPUTE(convolution_forward, "_ _ xDesc x wDesc w _ _ workSpace# _ yDesc y")
COMPUTE(convolution_bias_activation_forward, "_ _ xDesc x wDesc w _ _ workSpace# _ zDesc z? biasDesc bias _ yDesc y")
COMPUTE(convolution_backward_data, "_ _ wDesc w dyDesc dy _ _ workSpace# _ dxDesc dx")
COMPUTE(convolution_backward_filter, "_ _ xDesc x dyDesc dy _ _ workSpace# _ dwDesc dw")
COMPUTE(convolution_backward_bias, "_ _ dyDesc dy _ dbDesc db")
COMPUTE(find_convolution_forward_algorithm_ex, "_ xDesc x wDesc w _ yDesc y _ _ _ workSpace#")
COMPUTE(find_convolution_backward_data_algorithm_ex, "_ wDesc w dyDesc dy _ dxDesc dx _ _ _ workSpace#")
COMPUTE(find_convolution_backward_filter_algorithm_ex, "_ xDesc x dyDesc dy _ dwDesc dw _ _ _ workSpace#")
COMPUTE(activation_forward, "_ _ _ xDesc x _ yDesc y")
COMPUTE(activation_backward, "_ _ _ yDesc y? dyDesc dy xDesc x? _ dxDesc dx")
COMPUTE(pooling_forward, "_ _ _ xDesc x _ yDesc y")
COMPUTE(pooling_backward, "_ _ _ yDesc y? dyDesc dy xDesc x? _ dxDesc dx")
COMPUTE(softmax_forward, "_ _ _ _ xDesc x _ yDesc y")
COMPUTE(softmax_backward, "_ _ _ _ yDesc y dyDesc dy _ dxDesc dx")
COMPUTE(lrn_cross_channel_forward, "_ _ _ _ xDesc x _ yDesc y")
COMPUTE(lrn_cross_channel_backward, "_ _ _ _ yDesc y dyDesc dy xDesc x _ dxDesc dx")
COMPUTE(dropout_forward, "_ _ xDesc x yDesc y reserveSpace#")
COMPUTE(dropout_backward, "_ _ dyDesc dy dxDesc dx reserveSpace#")
COMPUTE(add_tensor, "_ _ aDesc A _ cDesc C")
COMPUTE(op_tensor, "_ _ _ aDesc A _ bDesc B? _ cDesc C")
COMPUTE(reduce_tensor, "_ _ _ _ workspace# _ aDesc A _ cDesc C")
COMPUTE(transform_tensor, "_ _ xDesc x _ yDesc y")
COMPUTE(transform_tensor_ex, "_ _ _ srcDesc srcData _ destDesc destData")
COMPUTE(set_tensor, "_ yDesc y")
COMPUTE(scale_tensor, "_ yDesc y")
NORMALIZE(batch_normalization_forward_inference,
    "_ _ _ _ xDesc x yDesc y bnDesc bnScale bnBias estimatedMean estimatedVariance")
NORMALIZE(batch_normalization_forward_training,
    "_ _ _ _ xDesc x yDesc y bnDesc bnScale bnBias resultRunningMean? resultRunningVariance? "
    "resultSaveMean? resultSaveInvVariance?")
NORMALIZE(batch_normalization_forward_training_ex,
    "_ _ _ _ _ xDesc xData zDesc zData? yDesc yData bnDesc bnScale bnBias resultRunningMean? "
    "resultRunningVariance? resultSaveMean? resultSaveInvVariance? _ workspace# reserveSpace#")
NORMALIZE(batch_normalization_backward,
    "_ _ _ _ _ _ xDesc x dyDesc dy dxDesc dx bnDesc bnScale dBnScaleResult dBnBiasResult "
    "savedMean? savedInvVariance?")
NORMALIZE(batch_normalization_backward_ex,
    "_ _ _ _ _ _ _ xDesc xData yDesc yData? dyDesc dyData dzDesc dzData? dxDesc dxData bnDesc "
    "bnScaleData bnBiasData? dBnScaleData dBnBiasData savedMean? savedInvVariance? _ workSpace# reserveSpace#")
// clang-format on

}  // namespace cuguard::preload
