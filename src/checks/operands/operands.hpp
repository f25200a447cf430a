// The operands of a library's compute call, and the descriptors that it reads.
#pragma once

#include <algorithm>

#include "checks/findings.hpp"
#include "checks/operands/rules.hpp"
#include "model/objects.hpp"

namespace cuguard::checks {

class Operands {
 public:
  // One finding for a call: what else is wrong with it tends to follow from the first.
  static void before(Call& call, events::Compute& compute) {
    if (!call.is_judged() || call.is_explained()) return;
    // With one empty matrix there is nothing to compute, and the others may be anything.
    if (std::ranges::any_of(compute.operands, &Shape::is_empty, &Operand::shape)) return;
    LastShape last;
    for (const Operand& operand : compute.operands) {
      if (!check(call, operand, compute, last)) return;
    }
    for (const Handle& descriptor : compute.descriptors) {
      if (!has_shape(descriptor) && !check_described(call, descriptor, "")) return;
    }
  }

  static void on(Call& call, const events::Describe& filled) {
    const Handle& descriptor = filled.descriptor;
    if (!call.is_outermost() || !descriptor.resource->is_plain_data || has_shape(descriptor)) {
      return;
    }
    const auto tracker = call.state().tracker.lock();
    if (track::Object* object = tracker->objects.find(descriptor)) object->is_described = true;
  }

  static void on(Call& call, const events::RejectedDescriptors& rejected) {
    if (!call.is_outermost() || call.is_explained()) return;
    for (const Handle& descriptor : rejected.descriptors) {
      if (descriptor.value == 0 ||
          (has_shape(descriptor) && !rejected.shape_of(descriptor).dimensions.empty())) {
        continue;
      }
      if (!check_described(call, descriptor, "")) return;
    }
  }

 private:
  // Neighbouring operands often share a descriptor, and asking the library about one is slow.
  struct LastShape {
    std::uint64_t descriptor = 0;
    Shape shape;
  };

  static bool has_shape(const Handle& descriptor) {
    return descriptor.resource == &resources::k_cudnnTensorDescriptor_t ||
           descriptor.resource == &resources::k_cudnnFilterDescriptor_t;
  }

  // Reports a descriptor that nothing has filled in, once. Returns false if it is one. Of one that
  // has a shape, the caller must know that it is empty.
  static bool check_described(Call& call, const Handle& descriptor, std::string_view operand) {
    if (!descriptor.resource->is_plain_data || descriptor.resource->has_defaults) return true;
    track::Object unset;
    {
      const auto tracker = call.state().tracker.lock();
      track::Object* object = tracker->objects.find(descriptor);
      if (object == nullptr || object->is_described) return true;
      unset = *object;
      object->is_blamed = true;
    }
    call.mark_explained();
    if (!unset.is_blamed) {
      call.report(about(unset, Kind::unset_descriptor).with(Fact::operand, operand));
    }
    return false;
  }

  static bool check(Call& call, const Operand& operand, events::Compute& compute, LastShape& last) {
    const Handle& descriptor = operand.descriptor;
    if (descriptor.resource == nullptr) {
      return check_operand(call, operand, operand.shape, compute.work);
    }
    if (operand.is_optional && (operand.address == 0 || descriptor.value == 0)) return true;
    if (descriptor.value == 0) {
      call.report(
          Finding(Kind::null_argument).with(Use::descriptor).with(Fact::operand, operand.name));
      return false;
    }
    if (descriptor.value != last.descriptor) {
      last = {descriptor.value, compute.shape_of(descriptor)};
    }
    const Shape& shape = last.shape;
    if (shape.dimensions.empty()) {
      return operand.is_optional || check_described(call, descriptor, operand.name);
    }
    return check_operand(call, operand, shape, compute.work);
  }
};

}  // namespace cuguard::checks
