// The compute calls of libraries, by the rules of src/api/operands.inc; and the descriptors that
// they read.

#include "hooks/operands.hpp"

#include <boost/container/small_vector.hpp>

#include "api/names.hpp"
#include "api/operand_rules.hpp"
#include "hooks/shapes.hpp"

namespace cuguard::preload {
namespace {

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

template <class Key, class Member>
Handle handle_with(const Call& call, const Key& key, Member member) {
  const auto found = std::ranges::find(call.handle_parameters(), key, member);
  return found != call.handle_parameters().end() ? call.handle(*found) : Handle{};
}

// The other libraries let threads share a handle.
Handle exclusive_handle(const Call& call) {
  return handle_with(call, &resources::k_cudnnHandle_t, &api::HandleParameter::resource);
}

// Bound at the function's first call. Threads that race there each keep their own.
const api::CallRule& rule_of(const Function& function, std::string_view text) {
  static auto* const by_row = new std::atomic<const api::CallRule*>[all_functions().size()]();
  const std::size_t row = &function - all_functions().data();
  if (by_row[row] == nullptr) {
    by_row[row] = new api::CallRule(api::bind(text, api::parameters_of(row)));
  }
  return *by_row[row].load();
}

Status note_described(Call& call, Status status) {
  if (status != CUDNN_STATUS_SUCCESS) return status;
  for (const Handle& descriptor : descriptors_of(call)) call.tell(events::Describe{descriptor});
  return status;
}

Status describe(Call& call) { return note_described(call, call.submit()); }

Status give_stream(Call& call) {
  if (call.submit(events::Enter{exclusive_handle(call)}) == status::success) {
    call.tell(events::SetStream{call.handle(call.handle_parameters().front()), call.stream()});
  }
  return call.status();
}

events::LibraryWork work_of(const Call& call, const api::CallRule& rule) {
  if (call.callee().effect != Effect::acts) return {};
  events::LibraryWork work{.may_wait = rule.may_wait,
                           .result = rule.result ? call.argument<Address>(rule.result->slot) : 0};
  if (call.has_stream()) {
    work.stream = call.stream();
  } else if (call.handle_parameters().empty()) {
    // A copy between the host and the device.
    work.stream = rule.operands.empty() ? 0 : kLegacyStream;
    work.may_wait = true;
  } else if (const Handle first = call.handle(call.handle_parameters().front());
             first.resource->is_library_handle ||
             first.resource == &resources::k_curandGenerator_t) {
    work.owner = first;
  }
  return work;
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

}  // namespace

Status compute(Call& call, Descriptors use, std::string_view text) {
  if (call.is_vendors()) return call.submit();
  const api::CallRule& rule = rule_of(call.function(), text);
  for (const api::Parameter& pointer : rule.other_pointers) {
    call.tell(events::View{call.argument<Address>(pointer.slot), pointer.name});
  }
  boost::container::small_vector<Operand, kUsualOperands> operands;
  for (const api::OperandRule& each : rule.operands) {
    Operand& operand = operands.emplace_back(each.operand_in(call.frame()));
    if (each.form == api::OperandRule::Form::described) {
      operand.descriptor = handle_with(call, each.size.slot, &api::HandleParameter::slot);
    }
  }
  const Handles descriptors = use == Descriptors::read ? descriptors_of(call) : Handles();
  const Status status = call.submit(
      events::Compute{{exclusive_handle(call)},
                      {operands.data(), operands.size()},
                      {descriptors.data(), descriptors.size()},
                      [&](const Handle& descriptor) { return read_shape(call, descriptor); },
                      work_of(call, rule)});
  return use == Descriptors::sets ? note_described(call, status) : status;
}

CUGUARD_HOOK(set_stream, give_stream)
CUGUARD_HOOK(set_descriptors, describe)
CUGUARD_HOOK(read_descriptors, consult)

#define CUGUARD_OPERANDS(name, descriptors, rule) \
  Status hook::name(Call& call) { return compute(call, Descriptors::descriptors, rule); }
#include "api/operands.inc"
#undef CUGUARD_OPERANDS

}  // namespace cuguard::preload
