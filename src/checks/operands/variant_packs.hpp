// The pointers in a variant pack of cuDNN's backend API.
//
// A variant pack names its pointers by tensor id only. So each descriptor inherits the tensors of
// those that it is built from, from operation to graph to engine to plan.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <memory>

#include "checks/operands/rules.hpp"
#include "model/objects.hpp"

namespace cuguard::checks {

class VariantPacks {
 public:
  void on(Call& call, const events::Create& made) {
    if (made.handle.resource != &resources::backend_descriptor || call.is_vendors()) return;
    (*descriptors_.lock())[made.handle.value] = std::make_unique<Descriptor>();
  }

  void before(Call& call, const events::Destroy& destroy) {
    if (destroy.handle.resource == &resources::backend_descriptor && call.is_outermost()) {
      descriptors_->erase(destroy.handle.value);
    }
  }

  void on(Call& call, const events::Attribute& attribute) {
    if (call.is_vendors()) return;
    const auto all = descriptors_.lock();
    Descriptor* known = find(*all, attribute.descriptor);
    if (known == nullptr) return;
    if (attribute.name != Name::parts && attribute.name != Name::outputs) {
      known->set(attribute.name, attribute.values);
      return;
    }
    for (const std::uint64_t handle : attribute.values) {
      const Descriptor* part = find(*all, handle);
      if (part != nullptr && part != known) known->inherit(*part, attribute.name == Name::outputs);
    }
  }

  void before(Call& call, events::Execute& execute) {
    if (!call.is_judged() || call.is_explained()) return;
    const auto [pack, tensors, workspace_size] = look_up(execute);
    const Shape unknown = Shape::unknown();
    for (std::size_t i = 0; i < std::min(tensors.size(), pack.pointers.size()); ++i) {
      // Of a tensor that is not known, only a pointer to tracked memory can be judged.
      if (tensors[i] ? tensors[i]->is_on_host : !call.state().find(pack.pointers[i])) continue;
      const bool is_sized = tensors[i] && !tensors[i]->is_irregular &&
                            !tensors[i]->shape.dimensions.empty() &&
                            std::ranges::count(pack.overridden, pack.ids[i]) == 0;
      const std::string name = "tensor " + std::to_string(pack.ids[i]);
      const Operand operand{
          .name = name,
          .address = pack.pointers[i],
          .is_optional = true,
          .action = tensors[i] && tensors[i]->is_output ? Action::writes : Action::reads,
          .share = tensors[i] ? Share::all : Share::perhaps_none};
      if (!check_operand(call, operand, is_sized ? tensors[i]->shape : unknown, execute.work)) {
        return;
      }
    }
    if (pack.workspace == 0) return;
    const std::uint64_t bytes = workspace_size ? *workspace_size : ask_workspace_size(execute);
    // Other shapes need another workspace.
    check_operand(call,
                  {.name = "workspace",
                   .address = pack.workspace,
                   .bytes = bytes,
                   .action = Action::writes,
                   .share = Share::perhaps_none},
                  pack.overridden.empty() || bytes == 0 ? Shape{} : unknown, execute.work);
  }

 private:
  using Name = events::Attribute::Name;

  template <class T>
  using Few = boost::container::small_vector<T, 6>;

  struct Tensor {
    std::optional<std::int64_t> id;
    Shape shape;
    bool is_on_host = false;  // Passed by value: its pointer is a host pointer, and rightly so.
    bool is_irregular = false;
    bool is_output = false;
  };

  struct Pack {
    Few<std::int64_t> ids;
    Few<std::uint64_t> pointers;
    Few<std::int64_t> overridden;
    std::uint64_t workspace = 0;
  };

  struct Descriptor {
    [[nodiscard]] const Tensor* tensor(std::optional<std::int64_t> id) const {
      const auto found = std::ranges::find(tensors, id, &Tensor::id);
      return found != tensors.end() ? &*found : nullptr;
    }

    void inherit(const Descriptor& part, bool is_output) {
      for (const Tensor& each : part.tensors) {
        const auto found = std::ranges::find(tensors, each.id, &Tensor::id);
        Tensor& own = found != tensors.end() ? *found : tensors.emplace_back(each);
        own.is_output |= is_output || each.is_output;
      }
    }

    Tensor& itself() { return tensors.empty() ? tensors.emplace_back() : tensors[0]; }

    void set(Name name, std::span<const std::uint64_t> values) {
      const auto assign = [&](auto& list) { list.assign(values.begin(), values.end()); };
      // clang-format off
      switch (name) {
        case Name::tensor_id:     itself().id = static_cast<std::int64_t>(values[0]); break;
        case Name::dimensions:    assign(itself().shape.dimensions); break;
        case Name::strides:       assign(itself().shape.strides); break;
        case Name::element_bits:  itself().shape.element_bits = values[0]; break;
        case Name::is_by_value:   itself().is_on_host = values[0] != 0; break;
        case Name::irregularity:  itself().is_irregular = true; break;
        case Name::pack_ids:      assign(pack.ids); break;
        case Name::pack_pointers: assign(pack.pointers); break;
        case Name::overridden_ids: assign(pack.overridden); break;
        case Name::workspace:     pack.workspace = values[0]; break;
        case Name::parts: case Name::outputs: break;
      }
      // clang-format on
    }

    // For a tensor descriptor, itself. Others have copies: cuDNN takes only finalized parts.
    std::vector<Tensor> tensors;
    Pack pack;
    std::optional<std::uint64_t> workspace_size;  // A plan's, once it has been asked for.
  };

  using Descriptors = boost::unordered_flat_map<std::uint64_t, std::unique_ptr<Descriptor>>;

  // What one execution uses, copied so that it is judged without the lock.
  struct Execution {
    Pack pack;
    Few<std::optional<Tensor>> tensors;  // In the order of the pack's ids.
    std::optional<std::uint64_t> workspace_size;
  };

  static Descriptor* find(Descriptors& all, std::uint64_t handle) {
    const auto known = all.find(handle);
    return known != all.end() ? known->second.get() : nullptr;
  }

  Execution look_up(const events::Execute& execute) {
    Execution execution;
    const auto all = descriptors_.lock();
    const Descriptor* plan = find(*all, execute.plan);
    const Descriptor* pack = find(*all, execute.pack);
    if (plan == nullptr || pack == nullptr) return execution;
    execution.pack = pack->pack;
    execution.workspace_size = plan->workspace_size;
    for (const std::int64_t id : pack->pack.ids) {
      std::optional<Tensor>& copy = execution.tensors.emplace_back();
      if (const Tensor* tensor = plan->tensor(id)) copy = *tensor;
    }
    return execution;
  }

  std::uint64_t ask_workspace_size(const events::Execute& execute) {
    const std::uint64_t size = execute.workspace_size();
    const auto all = descriptors_.lock();
    if (Descriptor* plan = find(*all, execute.plan)) plan->workspace_size = size;
    return size;
  }

  Locked<Descriptors> descriptors_;
};

}  // namespace cuguard::checks
