// cuDNN's compute calls, and the descriptors that they read.

#include <fmt/core.h>

#include <algorithm>

#include "hooks/cudnn_call.hpp"
#include "hooks/hooks.hpp"
#include "hooks/objects.hpp"
#include "tables/cudnn_objects.hpp"
#include "text/strings.hpp"

namespace cuguard::preload {
namespace {

// A rule names a function's parameters in order, less the floating-point ones:
//
//   xDesc        a descriptor (any name that ends so); it gives the shape of the data after it
//   x, x?        a data pointer; with `?` it may be null, and its descriptor then too
//   workspace#   a workspace, and its size in the next parameter
//   _            anything else
struct Operand {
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
        operands.at(count++) = {word.substr(0, word.size() - 1), slot++, 0, false};
      } else if (word != "_") {
        const bool is_optional = word.ends_with('?');
        word.remove_suffix(is_optional ? 1 : 0);
        operands.at(count++) = {word, slot, descriptor_slot, is_optional};
      }
    }
  }

  std::array<Operand, 16> operands{};
  std::size_t count = 0;
};

const Role* role_at(const Call& call, std::size_t slot) {
  for (const Role& role : call.function().roles) {
    if (role.slot == slot) return &role;
  }
  return nullptr;
}

// From cuDNN itself, which knows of every way to set a descriptor. No dimensions if it is unset.
track::Shape read_shape(const Call& call, const Role& role) {
  std::array<int, CUDNN_DIM_MAX> dimensions{};
  std::array<int, CUDNN_DIM_MAX> strides{};
  int rank = 0;
  auto type = CUDNN_DATA_FLOAT;
  const bool is_filter = role.resource == &k_cudnnFilterDescriptor_t;
  if (is_filter) {
    auto format = CUDNN_TENSOR_NCHW;
    if (auto* get = CUGUARD_SIBLING(call, cudnnGetFilterNdDescriptor)) {
      get(call.argument<cudnnFilterDescriptor_t>(role.slot), CUDNN_DIM_MAX, &type, &format, &rank,
          dimensions.data());
    }
  } else if (auto* get = CUGUARD_SIBLING(call, cudnnGetTensorNdDescriptor)) {
    get(call.argument<cudnnTensorDescriptor_t>(role.slot), CUDNN_DIM_MAX, &type, &rank,
        dimensions.data(), strides.data());
  }
  rank = std::clamp(rank, 0, CUDNN_DIM_MAX);
  track::Shape shape{{dimensions.begin(), dimensions.begin() + rank},
                     {strides.begin(), strides.begin() + (is_filter ? 0 : rank)},
                     element_size(type)};
  // A vectorized tensor is packed, and has a byte for each of the elements that it counts.
  if (type == CUDNN_DATA_INT8x4 || type == CUDNN_DATA_UINT8x4 || type == CUDNN_DATA_INT8x32) {
    shape = {shape.dimensions, {}, 1};
  }
  return shape;
}

bool has_shape(const Role& role) {
  return role.resource == &k_cudnnTensorDescriptor_t || role.resource == &k_cudnnFilterDescriptor_t;
}

bool needs_describing(const Role& role) { return !role.is_output && role.resource->is_plain_data; }

// Reports a descriptor that nothing has filled in, once. Returns false if it is one.
bool check_described(Call& call, const Role& role, std::string_view operand) {
  const std::uint64_t value = value_of(call, role);
  if (value == 0 || (has_shape(role) && !read_shape(call, role).dimensions.empty())) return true;
  std::optional<Finding> finding;
  {
    const auto tracker = call.session().tracker.lock();
    track::Object* object = tracker->objects.find({role.resource, value});
    if (object == nullptr || (object->is_described && !has_shape(role))) return true;
    if (!std::exchange(object->is_blamed, true)) {
      finding =
          finding_about(*object, Kind::unset_descriptor,
                        fmt::format("{} was given {}{}{} that was never set", call.api(),
                                    describe(*object), operand.empty() ? "" : " for ", operand),
                        "describe it with its cudnnSet...Descriptor function before this call");
    }
  }
  call.mark_explained();
  if (finding) call.report(*std::move(finding));
  return false;
}

// Neighbouring operands often share a descriptor, and asking cuDNN about one is slow.
struct LastShape {
  std::uint64_t descriptor = 0;
  track::Shape shape;
};

bool check_tensor(Call& call, const Operand& operand, LastShape& last) {
  const auto address = call.argument<std::uint64_t>(operand.slot);
  if (operand.descriptor_slot == 0) {
    return check_operand(call,
                         {operand.name, address, call.argument<std::uint64_t>(operand.slot + 1)});
  }
  const Role* role = role_at(call, operand.descriptor_slot);
  if (role == nullptr) return true;
  const std::uint64_t descriptor = value_of(call, *role);
  if (operand.is_optional && (address == 0 || descriptor == 0)) return true;
  if (descriptor == 0) {
    call.report({Kind::null_argument,
                 fmt::format("{} was given a null descriptor for {}", call.api(), operand.name),
                 "create and set the descriptor first"});
    return false;
  }
  if (descriptor != last.descriptor) last = {descriptor, read_shape(call, *role)};
  const track::Shape& shape = last.shape;
  if (shape.dimensions.empty()) {
    return operand.is_optional || check_described(call, *role, operand.name);
  }
  return check_operand(call, {operand.name, address, shape.bytes(), &shape, operand.is_optional});
}

Status compute(Call& call) {
  if (!call.is_judged()) return call.forward();
  const auto& rule = *static_cast<const Rule*>(call.function().rule);
  const std::span operands(rule.operands.data(), rule.count);
  const std::span roles = call.function().roles;
  LastShape last;
  // One finding for a call: what else is wrong with it tends to follow from the first.
  const bool is_sound = std::all_of(operands.begin(), operands.end(), [&](const Operand& operand) {
    return check_tensor(call, operand, last);
  });
  // Batch normalization takes an activation descriptor that it reads only in some modes.
  if (is_sound && !contains(call.api(), "Normalization")) {
    for (const Role& role : roles) {
      if (needs_describing(role) && !has_shape(role) && !check_described(call, role, "")) break;
    }
  }
  return forward_inside_handle(call);
}

bool describes(std::string_view name) {
  const bool is_detail =
      name.ends_with("MathType") || name.ends_with("GroupCount") || name.ends_with("ReorderType");
  return !is_detail && (name.starts_with("cudnnSet") || name.starts_with("cudnnRestore") ||
                        name.starts_with("cudnnInit") || name.starts_with("cudnnGetFolded"));
}

Status describe_descriptors(Call& call) {
  const Status status = call.forward();
  if (status != CUDNN_STATUS_SUCCESS || !call.is_outermost()) return status;
  for (const Role& role : call.function().roles) {
    if (!needs_describing(role) || has_shape(role)) continue;
    const auto tracker = call.session().tracker.lock();
    if (auto* object = tracker->objects.find({role.resource, value_of(call, role)})) {
      object->is_described = true;
    }
  }
  return status;
}

Status read_descriptors(Call& call) {
  const Status status = call.forward();
  if (CUDNN_STATUS_CATEGORY(status) != CUDNN_STATUS_BAD_PARAM || !call.is_outermost()) {
    return status;
  }
  for (const Role& role : call.function().roles) {
    if (needs_describing(role) && !check_described(call, role, "")) break;
  }
  return status;
}

template <std::size_t kSize>
struct Text {
  consteval Text(const char (&text)[kSize]) { std::copy_n(text, kSize, letters.begin()); }
  std::array<char, kSize> letters{};
};

template <Text kParameters>
constexpr Rule kRule{kParameters.letters.data()};

#define COMPUTE(symbol, parameters) \
  Hook { #symbol, compute, &kRule < parameters> }

// clang-format off
constexpr auto kHooks = std::to_array<Hook>({
  COMPUTE(cudnnConvolutionForward, "_ _ xDesc x wDesc w _ _ workSpace# _ yDesc y"),
  COMPUTE(cudnnConvolutionBiasActivationForward, "_ _ xDesc x wDesc w _ _ workSpace# _ zDesc z? biasDesc bias _ yDesc y"),
  COMPUTE(cudnnConvolutionBackwardData, "_ _ wDesc w dyDesc dy _ _ workSpace# _ dxDesc dx"),
  COMPUTE(cudnnConvolutionBackwardFilter, "_ _ xDesc x dyDesc dy _ _ workSpace# _ dwDesc dw"),
  COMPUTE(cudnnConvolutionBackwardBias, "_ _ dyDesc dy _ dbDesc db"),
  COMPUTE(cudnnFindConvolutionForwardAlgorithmEx, "_ xDesc x wDesc w _ yDesc y _ _ _ workSpace#"),
  COMPUTE(cudnnFindConvolutionBackwardDataAlgorithmEx, "_ wDesc w dyDesc dy _ dxDesc dx _ _ _ workSpace#"),
  COMPUTE(cudnnFindConvolutionBackwardFilterAlgorithmEx, "_ xDesc x dyDesc dy _ dwDesc dw _ _ _ workSpace#"),
  COMPUTE(cudnnActivationForward, "_ _ _ xDesc x _ yDesc y"),
  COMPUTE(cudnnActivationBackward, "_ _ _ yDesc y? dyDesc dy xDesc x? _ dxDesc dx"),
  COMPUTE(cudnnPoolingForward, "_ _ _ xDesc x _ yDesc y"),
  COMPUTE(cudnnPoolingBackward, "_ _ _ yDesc y? dyDesc dy xDesc x? _ dxDesc dx"),
  COMPUTE(cudnnSoftmaxForward, "_ _ _ _ xDesc x _ yDesc y"),
  COMPUTE(cudnnSoftmaxBackward, "_ _ _ _ yDesc y dyDesc dy _ dxDesc dx"),
  COMPUTE(cudnnLRNCrossChannelForward, "_ _ _ _ xDesc x _ yDesc y"),
  COMPUTE(cudnnLRNCrossChannelBackward, "_ _ _ _ yDesc y dyDesc dy xDesc x _ dxDesc dx"),
  COMPUTE(cudnnDropoutForward, "_ _ xDesc x yDesc y reserveSpace#"),
  COMPUTE(cudnnDropoutBackward, "_ _ dyDesc dy dxDesc dx reserveSpace#"),
  COMPUTE(cudnnAddTensor, "_ _ aDesc A _ cDesc C"),
  COMPUTE(cudnnOpTensor, "_ _ _ aDesc A _ bDesc B? _ cDesc C"),
  COMPUTE(cudnnReduceTensor, "_ _ _ _ workspace# _ aDesc A _ cDesc C"),
  COMPUTE(cudnnTransformTensor, "_ _ xDesc x _ yDesc y"),
  COMPUTE(cudnnTransformTensorEx, "_ _ _ srcDesc srcData _ destDesc destData"),
  COMPUTE(cudnnSetTensor, "_ yDesc y"),
  COMPUTE(cudnnScaleTensor, "_ yDesc y"),
  COMPUTE(cudnnBatchNormalizationForwardInference,
          "_ _ _ _ xDesc x yDesc y bnDesc bnScale bnBias estimatedMean estimatedVariance"),
  COMPUTE(cudnnBatchNormalizationForwardTraining,
          "_ _ _ _ xDesc x yDesc y bnDesc bnScale bnBias resultRunningMean? resultRunningVariance? "
          "resultSaveMean? resultSaveInvVariance?"),
  COMPUTE(cudnnBatchNormalizationForwardTrainingEx,
          "_ _ _ _ _ xDesc xData zDesc zData? yDesc yData bnDesc bnScale bnBias resultRunningMean? "
          "resultRunningVariance? resultSaveMean? resultSaveInvVariance? _ workspace# reserveSpace#"),
  COMPUTE(cudnnBatchNormalizationBackward,
          "_ _ _ _ _ _ xDesc x dyDesc dy dxDesc dx bnDesc bnScale dBnScaleResult dBnBiasResult "
          "savedMean? savedInvVariance?"),
  COMPUTE(cudnnBatchNormalizationBackwardEx,
          "_ _ _ _ _ _ _ xDesc xData yDesc yData? dyDesc dyData dzDesc dzData? dxDesc dxData bnDesc "
          "bnScaleData bnBiasData? dBnScaleData dBnBiasData savedMean? savedInvVariance? _ workSpace# reserveSpace#"),
  COMPUTE(cudnnSetStream, "_"),
});
// clang-format on

}  // namespace

std::span<const Hook> cudnn_compute_hooks() { return kHooks; }

Handler cudnn_descriptor_handler(std::string_view name) {
  return describes(name) ? describe_descriptors : read_descriptors;
}

}  // namespace cuguard::preload
