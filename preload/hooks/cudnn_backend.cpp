// cuDNN's backend API: its descriptors, and the pointers in a variant pack.
//
// A variant pack names its pointers by tensor id only. So each descriptor inherits the tensors of
// those that it is built from, from operation to graph to engine to plan.

#include <map>
#include <memory>

#include "core/text.hpp"
#include "device/process_memory.hpp"
#include "hooks/cudnn_call.hpp"
#include "hooks/hooks.hpp"
#include "hooks/objects.hpp"
#include "tables/cudnn_objects.hpp"

namespace cuguard::preload {
namespace {

struct Tensor {
  std::optional<std::int64_t> id;
  track::Shape shape;
  bool is_on_host = false;    // Passed by value: its pointer is a host pointer, and rightly so.
  bool is_irregular = false;  // Ragged, vectorized or reordered: its shape does not give its size.
};

struct Descriptor {
  std::vector<std::shared_ptr<Tensor>> tensors;  // For a tensor descriptor, itself.
  std::vector<std::int64_t> ids;                 // These three are a variant pack's.
  std::vector<std::uint64_t> pointers;
  std::uint64_t workspace = 0;
};

using Descriptors = Locked<std::unordered_map<const void*, Descriptor>>;

template <class T>
std::vector<T> elements(const void* values, std::int64_t count) {
  const std::span<const T> all(static_cast<const T*>(values), count);
  std::vector<T> copy(all.begin(), all.end());
  return copy;
}

void set_tensor_attribute(Tensor& tensor, cudnnBackendAttributeName_t name, std::int64_t count,
                          const void* values) {
  if (name == CUDNN_ATTR_TENSOR_UNIQUE_ID) {
    tensor.id = *static_cast<const std::int64_t*>(values);
  } else if (name == CUDNN_ATTR_TENSOR_DIMENSIONS) {
    tensor.shape.dimensions = elements<std::int64_t>(values, count);
  } else if (name == CUDNN_ATTR_TENSOR_STRIDES) {
    tensor.shape.strides = elements<std::int64_t>(values, count);
  } else if (name == CUDNN_ATTR_TENSOR_DATA_TYPE) {
    tensor.shape.element_size = element_size(*static_cast<const cudnnDataType_t*>(values));
  } else if (name == CUDNN_ATTR_TENSOR_IS_BY_VALUE) {
    tensor.is_on_host = *static_cast<const bool*>(values);
  } else if (name != CUDNN_ATTR_TENSOR_BYTE_ALIGNMENT && name != CUDNN_ATTR_TENSOR_IS_VIRTUAL) {
    tensor.is_irregular = true;
  }
}

bool check_descriptors(Call& call, const void* values, std::int64_t count) {
  for (void* descriptor : elements<void*>(values, count)) {
    if (!check_object(call, kBackendDescriptor, Address(descriptor))) return false;
  }
  return true;
}

Status create(Call& call, cudnnBackendDescriptorType_t type, void* const* descriptor) {
  const Status status = call.forward();
  if (status != CUDNN_STATUS_SUCCESS) return status;
  add_object(call, kBackendDescriptor, Address(*descriptor));
  if (call.is_vendors()) return status;
  Descriptor created;
  if (type == CUDNN_BACKEND_TENSOR_DESCRIPTOR) created.tensors = {std::make_shared<Tensor>()};
  (*per_session<Descriptors>().lock())[*descriptor] = std::move(created);
  return status;
}

Status destroy_descriptor(Call& call, void* descriptor) {
  if (call.is_outermost()) per_session<Descriptors>()->erase(descriptor);
  return destroy_object(call, kBackendDescriptor, Address(descriptor));
}

void note_attribute(const void* descriptor, cudnnBackendAttributeName_t name,
                    bool holds_descriptors, std::int64_t count, const void* values) {
  const auto descriptors = per_session<Descriptors>().lock();
  const auto found = descriptors->find(descriptor);
  if (found == descriptors->end()) return;
  Descriptor& known = found->second;
  const bool is_tensors = name / 100 == CUDNN_ATTR_TENSOR_UNIQUE_ID / 100;
  if (is_tensors && !known.tensors.empty()) {
    set_tensor_attribute(*known.tensors[0], name, count, values);
  }
  if (name == CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS) known.ids = elements<std::int64_t>(values, count);
  if (name == CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS) {
    known.pointers = elements<std::uint64_t>(values, count);
  }
  if (name == CUDNN_ATTR_VARIANT_PACK_WORKSPACE) {
    known.workspace = *static_cast<const std::uint64_t*>(values);
  }
  if (!holds_descriptors) return;
  for (const void* part : elements<const void*>(values, count)) {
    const auto source = descriptors->find(part);
    if (source == descriptors->end() || source == found) continue;
    known.tensors.insert(known.tensors.end(), source->second.tensors.begin(),
                         source->second.tensors.end());
  }
}

Status set_attribute(Call& call, void* descriptor, cudnnBackendAttributeName_t name,
                     cudnnBackendAttributeType_t type, std::int64_t count, const void* values) {
  if (call.is_vendors() || values == nullptr || count <= 0) return call.forward();
  const bool holds_descriptors = type == CUDNN_TYPE_BACKEND_DESCRIPTOR;
  if (!check_object(call, kBackendDescriptor, Address(descriptor)) ||
      (holds_descriptors && !check_descriptors(call, values, count))) {
    return call.refuse();
  }
  const Status status = call.forward();
  if (status == CUDNN_STATUS_SUCCESS) {
    note_attribute(descriptor, name, holds_descriptors, count, values);
  }
  return status;
}

// The engine configurations that heuristics return are for the heuristics' own graph.
Status get_attribute(Call& call, void* descriptor, cudnnBackendAttributeName_t name,
                     Unused /*type*/, std::int64_t count, Unused /*returned*/, const void* values) {
  const Status status = use<kBackendDescriptor>(call, descriptor);
  if (status != CUDNN_STATUS_SUCCESS || call.is_vendors() ||
      name != CUDNN_ATTR_ENGINEHEUR_RESULTS || values == nullptr) {
    return status;
  }
  for (const void* configuration : elements<const void*>(values, count)) {
    note_attribute(configuration, name, true, 1, &descriptor);
  }
  return status;
}

std::shared_ptr<const Tensor> find_tensor(const Descriptor& plan, std::int64_t id) {
  for (const auto& tensor : plan.tensors) {
    if (tensor->id == id) return tensor;
  }
  return nullptr;
}

std::uint64_t workspace_size(const Call& call, void* plan) {
  std::int64_t size = 0;
  std::int64_t returned = 0;
  if (auto* get = call.sibling<decltype(cudnnBackendGetAttribute)>("cudnnBackendGetAttribute")) {
    get(plan, CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE, CUDNN_TYPE_INT64, 1, &returned, &size);
  }
  return size;
}

void check_variant_pack(Call& call, void* plan, const void* pack_handle) {
  Descriptor pack;
  std::vector<std::shared_ptr<const Tensor>> tensors;
  if (const auto descriptors = per_session<Descriptors>().lock();
      descriptors->contains(pack_handle) && descriptors->contains(plan)) {
    pack = descriptors->at(pack_handle);
    for (const std::int64_t id : pack.ids) {
      tensors.push_back(find_tensor(descriptors->at(plan), id));
    }
  }
  ProcessMemory memory(call.session());
  for (std::size_t i = 0; i < std::min(tensors.size(), pack.pointers.size()); ++i) {
    // Of a tensor that is not known, only a pointer to tracked memory can be judged.
    if (tensors[i] ? tensors[i]->is_on_host : !memory.find(pack.pointers[i])) continue;
    const Tensor unknown;
    const Tensor& tensor = tensors[i] ? *tensors[i] : unknown;
    const std::uint64_t bytes = tensor.is_irregular ? 0 : tensor.shape.bytes();
    if (!check_operand(
            call, {concat("tensor ", pack.ids[i]), pack.pointers[i], bytes, &tensor.shape, true})) {
      return;
    }
  }
  if (pack.workspace != 0) {
    check_operand(call, {"workspace", pack.workspace, workspace_size(call, plan)});
  }
}

Status execute(Call& call, Unused /*handle*/, void* plan, void* pack) {
  if (call.is_vendors()) return call.forward();
  if (!check_object(call, kBackendDescriptor, Address(plan)) ||
      !check_object(call, kBackendDescriptor, Address(pack))) {
    return call.refuse();
  }
  if (call.is_judged()) check_variant_pack(call, plan, pack);
  return forward_inside_handle(call);
}

constexpr auto kHooks = std::to_array<Hook>({
    CUGUARD_HOOK(cudnnBackendCreateDescriptor, create),
    CUGUARD_HOOK(cudnnBackendDestroyDescriptor, destroy_descriptor),
    CUGUARD_HOOK(cudnnBackendSetAttribute, set_attribute),
    CUGUARD_HOOK(cudnnBackendGetAttribute, get_attribute),
    CUGUARD_HOOK(cudnnBackendFinalize, use<kBackendDescriptor>),
    CUGUARD_HOOK(cudnnBackendExecute, execute),
});

}  // namespace

std::span<const Hook> cudnn_backend_hooks() { return kHooks; }

}  // namespace cuguard::preload
