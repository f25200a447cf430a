// The steps that every intercepted call goes through.

#include "call/call.hpp"
#include "call/outcome.hpp"
#include "hooks/objects.hpp"

namespace cuguard::preload {
namespace {

Status run(Call& call) {
  if (call.is_outermost() && !call.is_vendors() && !call.function().roles.empty() &&
      !check_object_arguments(call)) {
    return call.refuse();
  }
  const Handler handler = call.function().handler;
  const Status status = handler != nullptr ? handler(call) : call.forward();
  if (status == 0 && call.function().lends) note_borrowed_objects(call);
  return status;
}

[[gnu::always_inline]] inline Status dispatch(const void* binding, Frame& frame) {
  Call call(*static_cast<const Binding*>(binding), frame);
  // A runtime looks the driver up while the program loads, which is no use of CUDA yet.
  if (call.function().is_lookup) return call.function().handler(call);
  // The driver, or something preloaded in front of it, calling itself.
  if (call.parent() != nullptr && call.parent()->layer() == Layer::driver) return call.forward();
  if (runtime::Session::if_started() == nullptr && is_teardown_after_fork(call)) {
    return call.forward();
  }

  if (call.is_outermost()) call.session().ledger.count_call();
  const Status status = run(call);
  if (status != 0) judge_failure(call, status);
  return status;
}

}  // namespace

CUGUARD_DISPATCH_TO(dispatch)

}  // namespace cuguard::preload
