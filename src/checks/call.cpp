#include "checks/call.hpp"

#include "checks/dumps/dumps.hpp"

namespace cuguard::checks {
namespace {

bool may_make_gpu_fault(const Finding& finding) {
  const Kind kind = finding.kind;
  return kind == Kind::host_pointer ||
         (kind == Kind::use_after_free && !finding.facts.has(Fact::is_tensor)) ||
         kind == Kind::out_of_bounds ||
         (kind == Kind::null_argument && finding.facts.use() == Use::operand);
}

}  // namespace

SiteKey Call::site(const Resource& resource, int device) {
  Holder holder = annotations.ignoring != 0 ? Holder::ignored : Holder::program;
  if (is_vendors_) {
    const bool is_for_a_handle = outermost().effect == Effect::creates && !outermost_.is_vendors_;
    holder = is_for_a_handle ? Holder::handle : Holder::library;
  }
  return {&resource,
          outermost().name,
          stack(),
          device,
          holder,
          {},
          annotations.outliving_test != 0,
          outermost().layer};
}

Finding& Call::sign(Finding& finding) {
  return finding.with(Fact::call, outermost().name).with(Role::here, stack());
}

void Call::report(Finding finding) {
  if (!is_judged()) return;
  mark_explained();
  track::Faults& faults = state_->current_context().faults;
  // What a dead context did not make leaves null and stale values all over the program.
  if (faults.has_refused() && !finding.facts.has(Fact::block_address)) return;
  if (finding.severity == Severity::error) {
    outermost_.has_error_ = true;
    if (may_make_gpu_fault(finding)) faults.note_cause();
  }
  const Use use = finding.facts.use();
  if (finding.kind == Kind::null_argument && use != Use::result && use != Use::descriptor) {
    state_->failed_allocations.explain(finding);
  }
  state_->host.report(sign(finding));
}

void Call::take_explanation(std::string_view text) {
  if (innermost_ != nullptr && innermost_->is_forwarded_ && locks_held == 0) {
    innermost_->outermost_.explanation_ = text;
  }
}

bool Call::wait_for_device() {
  if (has_waited_) return true;
  has_waited_ = state_->driver.synchronize() &&
                (!state_->dumps || state_->dumps->await_fault() == status::success);
  if (has_waited_) state_->current_context().faults.note_idle();
  return has_waited_;
}

}  // namespace cuguard::checks
