// The steps that every intercepted call goes through.

#include "hooks/call.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "intercept/routing.hpp"
#include "intercept/siblings.hpp"
#include "intercept/static_runtime.hpp"
#include "os/console.hpp"

namespace cuguard::preload {
namespace {

[[noreturn, gnu::cold]] void stop_for_lack_of(const char* symbol) {
  if (auto* session = runtime::Session::if_started()) session->ledger.set_flag(ledger::kStopped);
  stop(
      fmt::format("the program calls {}, which no loaded library defines; link with cuguard's "
                  "CMake target or pkg-config file, not with -lcuguard",
                  symbol));
}

std::string name_of_status(const Call& call, Status status) {
  std::string name;
  if (call.layer() == Layer::driver) {
    name = Call::checker().state().driver.name_of(status);
  } else if (const char* namer = call.callee().api->status_namer) {
    const auto name_of = reinterpret_cast<const char* (*)(Status)>(call.sibling(namer));
    if (const char* text = name_of != nullptr ? name_of(status) : nullptr) name = text;
  }
  return name.empty() ? fmt::format("status {}", status) : name;
}

// A check refuses a call with the status of today's cuDNN.
Status as_its_library_says(const Call& call) {
  if (!call.is_answered() || call.callee().api != &apis::cudnn) return call.status();
  const auto version = reinterpret_cast<std::size_t (*)()>(call.sibling("cudnnGetVersion"));
  constexpr std::size_t kFirstOfCudnn9 = 9000;
  return version != nullptr && version() < kFirstOfCudnn9 ? status::cudnn_8_bad_parameter
                                                          : call.status();
}

[[gnu::cold, gnu::noinline]] Status tell_failure(Call& call) {
  const Status status = as_its_library_says(call);
  const bool is_unmodelled =
      status == call.callee().api->not_supported && is_simulated(call.real());
  call.tell(events::Failure{status, [&] { return name_of_status(call, status); }, is_unmodelled});
  return status;
}

void tell_needed_objects(Call& call) {
  // These hooks judge their object themselves.
  const Effect effect = call.callee().effect;
  if (effect == Effect::destroys || effect == Effect::initializes) return;
  for (const api::HandleParameter& parameter : call.handle_parameters()) {
    if (!parameter.is_output && !call.is_answered()) {
      call.tell(events::Need{call.handle(parameter)});
    }
  }
}

void tell_lent_objects(Call& call) {
  if (call.callee().effect == Effect::creates) return;
  for (const api::HandleParameter& parameter : call.handle_parameters()) {
    if (parameter.is_output && call.argument<void*>(parameter.slot) != nullptr) {
      call.tell(events::Borrow{call.handle(parameter)});
    }
  }
}

bool is_unchecked(const Call& call) {
  // From the handler of a signal that has interrupted cuguard.
  if (locks_held != 0) return true;
  // The driver, or something preloaded in front of it, calling itself.
  if (call.parent() != nullptr && call.parent()->layer() == Layer::driver) return true;
  // A forked child's way out is no reason to start checking it.
  return runtime::Session::if_started() == nullptr && runtime::inheritance.is_forked_after_cuda() &&
         checks::is_teardown_or_query(call.callee().effect);
}

[[gnu::always_inline]] inline Status dispatch(const void* binding, arch::Frame& frame) {
  Call call(*static_cast<const Binding*>(binding), frame);
  const Function& function = call.function();
  // These are called while the program loads, which is no use of CUDA yet.
  if (function.callee.effect == Effect::looks_up) return function.hook(call);
  if (is_unchecked(call)) return call.forward();

  if (call.is_outermost()) {
    runtime::Session::get().ledger.count_call();
    if (function.has_handles) tell_needed_objects(call);
  }
  const Status status =
      function.hook != nullptr && !call.is_answered() ? function.hook(call) : call.submit();
  if (status != status::success) return tell_failure(call);
  if (function.has_handles && function.signature->has_outputs) tell_lent_objects(call);
  return status;
}

}  // namespace

CUGUARD_DISPATCH_TO(dispatch)

Call::Call(const Binding& binding, arch::Frame& frame)
    : checks::Call(binding.function->callee, frame.return_slot()),
      has_handles_(binding.function->has_handles),
      binding_(binding),
      function_(binding.function),
      frame_(frame),
      real_(binding.real) {
  const std::uintptr_t from = *frame.return_slot();
  const elf::Module* caller = nullptr;
  if (real_ != nullptr) {
    mark_looked_up();
    if (is_outermost()) caller = elf::module_at(from);
  } else if (const Route* known = known_route(*function_, from)) {
    caller = known->caller;
    provider_ = known->provider;
    real_ = known->real;
  } else {
    caller = elf::module_at(from);
    real_ = route(*binding.function, caller);
    if (real_ == nullptr) stop_for_lack_of(function_->symbol);
  }
  if (is_outermost() && caller != nullptr && caller->is_vendor) mark_vendors();
  if (function_->has_older_version) choose_version();
}

void Call::choose_version() {
  const std::optional<int> release = release_of(binding_, real_);
  const Function& newest = *function_;
  function_ = &version_in(newest, release);
  has_handles_ = function_->has_handles &&
                 (release || std::ranges::equal(newest.signature->handles,
                                                version_in(newest, 0).signature->handles));
}

Handle Call::handle(const api::HandleParameter& parameter) const {
  // Of the types in the table, only a cuFFT plan is numbered, and that is an int.
  const bool is_int = parameter.resource->is_numbered;
  const std::size_t slot = parameter.slot;
  if (parameter.is_output) {
    return {parameter.resource,
            is_int ? *argument<std::uint32_t*>(slot) : *argument<std::uint64_t*>(slot)};
  }
  return {parameter.resource,
          is_int ? argument<std::uint32_t>(slot) : argument<std::uint64_t>(slot)};
}

void* Call::sibling(const char* symbol) const { return find_sibling(binding_, real_, symbol); }

bool Call::comes_with(const char* symbol) const {
  return find_in_same_static_runtime(binding_, symbol) != nullptr ||
         (provider() != nullptr && find_in_module(*provider(), symbol) != nullptr);
}

void* Call::sibling(Function& other) const { return route(other, provider()); }

}  // namespace cuguard::preload
