// cuDNN's backend API: its descriptors, and the pointers in a variant pack.
//
// A variant pack names its pointers by tensor id only. So each descriptor inherits the tensors of
// those that it is built from, from operation to graph to engine to plan.

#include <fmt/core.h>

#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>
#include <memory>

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

template <class T>
using Few = boost::container::small_vector<T, 6>;

struct VariantPack {
  Few<std::int64_t> ids;
  Few<std::uint64_t> pointers;
  std::uint64_t workspace = 0;
};

struct Descriptor {
  // For a tensor descriptor, itself. Others have copies: cuDNN takes only finalized parts.
  std::vector<Tensor> tensors;
  VariantPack pack;
  std::optional<std::uint64_t> workspace_size;  // A plan's, once it has been asked for.
};

class Descriptors {
 public:
  [[nodiscard]] Descriptor* find(Address handle) {
    const auto known = by_handle_.find(handle);
    return known != by_handle_.end() ? known->second.get() : nullptr;
  }
  Descriptor& add(Address handle) { return *(by_handle_[handle] = std::make_unique<Descriptor>()); }
  void erase(Address handle) { by_handle_.erase(handle); }

 private:
  boost::unordered_flat_map<std::uint64_t, std::unique_ptr<Descriptor>> by_handle_;
};

Locked<Descriptors>& descriptors() { return per_session<Locked<Descriptors>>(); }

template <class T>
std::span<const T> elements(const void* values, std::int64_t count) {
  return {static_cast<const T*>(values), static_cast<std::size_t>(count)};
}

template <class List>
void assign(List& list, const void* values, std::int64_t count) {
  const auto all = elements<typename List::value_type>(values, count);
  list.assign(all.begin(), all.end());
}

const Tensor* find_tensor(const Descriptor& descriptor, std::optional<std::int64_t> id) {
  for (const Tensor& tensor : descriptor.tensors) {
    if (tensor.id == id) return &tensor;
  }
  return nullptr;
}

void set_tensor_attribute(Tensor& tensor, cudnnBackendAttributeName_t name, std::int64_t count,
                          const void* values) {
  if (name == CUDNN_ATTR_TENSOR_UNIQUE_ID) {
    tensor.id = *static_cast<const std::int64_t*>(values);
  } else if (name == CUDNN_ATTR_TENSOR_DIMENSIONS) {
    assign(tensor.shape.dimensions, values, count);
  } else if (name == CUDNN_ATTR_TENSOR_STRIDES) {
    assign(tensor.shape.strides, values, count);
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
  descriptors()->add(*descriptor).tensors.resize(type == CUDNN_BACKEND_TENSOR_DESCRIPTOR ? 1 : 0);
  return status;
}

Status destroy_descriptor(Call& call, void* descriptor) {
  if (call.is_outermost()) descriptors()->erase(descriptor);
  return destroy_object(call, kBackendDescriptor, Address(descriptor));
}

void note_attribute(const void* descriptor, cudnnBackendAttributeName_t name,
                    bool holds_descriptors, std::int64_t count, const void* values) {
  const auto all = descriptors().lock();
  Descriptor* known = all->find(descriptor);
  if (known == nullptr) return;
  const bool is_tensors = name / 100 == CUDNN_ATTR_TENSOR_UNIQUE_ID / 100;
  if (is_tensors && !known->tensors.empty()) {
    set_tensor_attribute(known->tensors[0], name, count, values);
  } else if (name == CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS) {
    assign(known->pack.ids, values, count);
  } else if (name == CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS) {
    assign(known->pack.pointers, values, count);
  } else if (name == CUDNN_ATTR_VARIANT_PACK_WORKSPACE) {
    known->pack.workspace = *static_cast<const std::uint64_t*>(values);
  }
  for (const void* handle : elements<const void*>(values, holds_descriptors ? count : 0)) {
    const Descriptor* part = all->find(handle);
    if (part == nullptr || part == known) continue;
    for (const Tensor& tensor : part->tensors) {
      if (find_tensor(*known, tensor.id) == nullptr) known->tensors.push_back(tensor);
    }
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

std::uint64_t ask_workspace_size(const Call& call, void* plan) {
  std::int64_t size = 0;
  std::int64_t returned = 0;
  if (auto* get = CUGUARD_SIBLING(call, cudnnBackendGetAttribute)) {
    get(plan, CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE, CUDNN_TYPE_INT64, 1, &returned, &size);
  }
  if (const auto all = descriptors().lock(); Descriptor* known = all->find(plan)) {
    known->workspace_size = size;
  }
  return size;
}

// What one execution uses, copied so that it is judged without the lock.
struct Execution {
  VariantPack pack;
  Few<std::optional<Tensor>> tensors;  // In the order of the pack's ids.
  std::optional<std::uint64_t> workspace_size;
};

Execution look_up_execution(const void* plan_handle, const void* pack_handle) {
  Execution execution;
  const auto all = descriptors().lock();
  const Descriptor* plan = all->find(plan_handle);
  const Descriptor* pack = all->find(pack_handle);
  if (plan == nullptr || pack == nullptr) return execution;
  execution.pack = pack->pack;
  execution.workspace_size = plan->workspace_size;
  for (const std::int64_t id : pack->pack.ids) {
    std::optional<Tensor>& copy = execution.tensors.emplace_back();
    if (const Tensor* tensor = find_tensor(*plan, id)) copy = *tensor;
  }
  return execution;
}

void check_variant_pack(Call& call, void* plan, const void* pack_handle) {
  const auto [pack, tensors, workspace_size] = look_up_execution(plan, pack_handle);
  ProcessMemory memory(call.session());
  const Tensor unknown;
  for (std::size_t i = 0; i < std::min(tensors.size(), pack.pointers.size()); ++i) {
    // Of a tensor that is not known, only a pointer to tracked memory can be judged.
    if (tensors[i] ? tensors[i]->is_on_host : !memory.find(pack.pointers[i])) continue;
    const Tensor& tensor = tensors[i] ? *tensors[i] : unknown;
    const std::uint64_t bytes = tensor.is_irregular ? 0 : tensor.shape.bytes();
    if (!check_operand(call, {fmt::format("tensor {}", pack.ids[i]), pack.pointers[i], bytes,
                              &tensor.shape, true})) {
      return;
    }
  }
  if (pack.workspace == 0) return;
  check_operand(call, {"workspace", pack.workspace,
                       workspace_size ? *workspace_size : ask_workspace_size(call, plan)});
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
