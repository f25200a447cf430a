// The steps that every intercepted call goes through.

#include <bit>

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

}  // namespace

extern "C" Status cuguard_dispatch(std::uint64_t rdi, std::uint64_t rsi, std::uint64_t rdx,
                                   std::uint64_t rcx, std::uint64_t r8, std::uint64_t r9,
                                   double xmm0, double xmm1, double xmm2, double xmm3, double xmm4,
                                   double xmm5, double xmm6, double binding) {
  Frame frame{{rdi, rsi, rdx, rcx, r8, r9},
              {xmm0, xmm1, xmm2, xmm3, xmm4, xmm5, xmm6},
              static_cast<std::uint64_t*>(__builtin_dwarf_cfa())};
  Call call(*std::bit_cast<const Binding*>(binding), frame);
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

}  // namespace cuguard::preload
