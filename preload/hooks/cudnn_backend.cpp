// cuDNN's backend API.

#include "hooks/objects.hpp"
#include "hooks/shapes.hpp"

namespace cuguard::preload {
namespace {

using resources::backend_descriptor;
using Name = events::Attribute::Name;
using Values = std::span<const std::uint64_t>;

// CUDNN_ATTR_VARIANT_PACK_OVERRIDE_UNIQUE_IDS, which older headers lack.
constexpr int kOverriddenIds = 1010;

// The tensors that an operation is sure to write. Any other counts as read.
constexpr std::array kOutputs{CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_Y,
                              CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_DX,
                              CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_DW,
                              CUDNN_ATTR_OPERATION_POINTWISE_YDESC,
                              CUDNN_ATTR_OPERATION_POINTWISE_DXDESC,
                              CUDNN_ATTR_OPERATION_MATMUL_CDESC,
                              CUDNN_ATTR_OPERATION_REDUCTION_YDESC,
                              CUDNN_ATTR_OPERATION_RESAMPLE_FWD_YDESC,
                              CUDNN_ATTR_OPERATION_RESAMPLE_BWD_DXDESC,
                              CUDNN_ATTR_OPERATION_NORM_FWD_YDESC,
                              CUDNN_ATTR_OPERATION_NORM_BWD_DXDESC};

Status create(Call& call, Unused /*type*/, const Address* descriptor) {
  return obtain<backend_descriptor>(call, descriptor);
}

// All but two of the attributes that matter are made of 64-bit values.
void tell_attribute(Call& call, Address descriptor, cudnnBackendAttributeName_t attribute,
                    Values values) {
  const auto tell = [&](Name name, Values given) {
    call.tell(events::Attribute{descriptor, name, given});
  };
  const auto tell_one = [&](Name name, std::uint64_t value) { tell(name, {&value, 1}); };
  const void* const first = values.data();
  switch (attribute) {
    case CUDNN_ATTR_TENSOR_UNIQUE_ID:
      return tell(Name::tensor_id, values);
    case CUDNN_ATTR_TENSOR_DIMENSIONS:
      return tell(Name::dimensions, values);
    case CUDNN_ATTR_TENSOR_STRIDES:
      return tell(Name::strides, values);
    case CUDNN_ATTR_TENSOR_DATA_TYPE:
      return tell_one(Name::element_bits,
                      element_bits(*static_cast<const cudnnDataType_t*>(first)));
    case CUDNN_ATTR_TENSOR_IS_BY_VALUE:
      return tell_one(Name::is_by_value, *static_cast<const std::uint8_t*>(first));
    case CUDNN_ATTR_TENSOR_BYTE_ALIGNMENT:
    case CUDNN_ATTR_TENSOR_IS_VIRTUAL:
      return;
    case CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS:
      return tell(Name::pack_ids, values);
    case CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS:
      return tell(Name::pack_pointers, values);
    case CUDNN_ATTR_VARIANT_PACK_WORKSPACE:
      return tell(Name::workspace, values);
    default:
      if (attribute == kOverriddenIds) return tell(Name::overridden_ids, values);
      // Each type of descriptor has a hundred numbers for its attributes.
      if (attribute / 100 == CUDNN_ATTR_TENSOR_UNIQUE_ID / 100) tell(Name::irregularity, {});
  }
}

Status set(Call& call, Address descriptor, cudnnBackendAttributeName_t attribute,
           cudnnBackendAttributeType_t type, std::int64_t count, const std::uint64_t* first) {
  if (first == nullptr || count <= 0) return call.submit();
  const Values values(first, count);
  const Values parts = type == CUDNN_TYPE_BACKEND_DESCRIPTOR ? values : Values();
  for (const Address part : parts) call.tell(events::Need{{&backend_descriptor, part}});
  if (use<backend_descriptor>(call, descriptor) != CUDNN_STATUS_SUCCESS) return call.status();
  tell_attribute(call, descriptor, attribute, values);
  if (!parts.empty()) {
    const bool is_output = std::ranges::count(kOutputs, attribute) != 0;
    call.tell(events::Attribute{descriptor, is_output ? Name::outputs : Name::parts, parts});
  }
  return CUDNN_STATUS_SUCCESS;
}

// The engine configurations that heuristics return are for the heuristics' own graph.
Status get(Call& call, Address descriptor, cudnnBackendAttributeName_t attribute, Unused /*type*/,
           std::int64_t count, Unused /*returned*/, const std::uint64_t* first) {
  const Status status = use<backend_descriptor>(call, descriptor);
  if (status != CUDNN_STATUS_SUCCESS || attribute != CUDNN_ATTR_ENGINEHEUR_RESULTS ||
      first == nullptr) {
    return status;
  }
  for (const Address configuration : Values(first, count)) {
    call.tell(events::Attribute{configuration, Name::parts, {&descriptor, 1}});
  }
  return status;
}

Status execute(Call& call, Address handle, void* plan, Address pack) {
  const auto workspace_size = [&] {
    std::int64_t size = 0;
    std::int64_t returned = 0;
    if (auto* ask = CUGUARD_SIBLING(call, cudnnBackendGetAttribute)) {
      ask(plan, CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE, CUDNN_TYPE_INT64, 1, &returned, &size);
    }
    return static_cast<std::uint64_t>(size);
  };
  for (const Address descriptor : {address_of(plan), pack}) {
    call.tell(events::Need{{&backend_descriptor, descriptor}});
  }
  const Handle owner{&resources::k_cudnnHandle_t, handle};
  return call.submit(events::Execute{{owner}, address_of(plan), pack, workspace_size, {owner}});
}

}  // namespace

CUGUARD_HOOK(backend_create, create)
CUGUARD_HOOK(backend_destroy, dispose<backend_descriptor>)
CUGUARD_HOOK(backend_set, set)
CUGUARD_HOOK(backend_get, get)
CUGUARD_HOOK(backend_finalize, use<backend_descriptor>)
CUGUARD_HOOK(backend_execute, execute)

}  // namespace cuguard::preload
