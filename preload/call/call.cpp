#include "call/call.hpp"

#include <cuda.h>

#include "core/text.hpp"
#include "device/quarantines.hpp"
#include "intercept/registry.hpp"
#include "intercept/routing.hpp"
#include "intercept/static_runtime.hpp"
#include "runtime/crash.hpp"
#include "runtime/environment.hpp"

namespace cuguard::preload {
namespace {

bool may_make_gpu_fault(Kind kind) {
  return kind == Kind::host_pointer || kind == Kind::use_after_free || kind == Kind::out_of_bounds;
}

}  // namespace

Call::Call(const Binding& binding, Frame& frame)
    : binding_(binding),
      frame_(frame),
      parent_(innermost_),
      outermost_(parent_ != nullptr ? parent_->outermost_ : *this),
      real_(binding.real) {
  if (parent_ == nullptr) prepare_functions();
  if (parent_ == nullptr || real_ == nullptr) caller_ = stack::module_at(frame.stack[-1]);
  if (real_ == nullptr) real_ = route(*binding.function, caller_);
  if (real_ == nullptr) {
    runtime::stop(
        concat("the program calls ", function().symbol,
               ", which no loaded library defines; "
               "link with cuguard's CMake target or pkg-config file, not with -lcuguard"));
  }
  is_vendors_ = parent_ != nullptr ? parent_->is_vendors_ || parent_->layer() == Layer::library
                                   : caller_ != nullptr && caller_->is_vendor;
  innermost_ = this;
}

Call::~Call() {
  innermost_ = parent_;
  if (parent_ == nullptr) runtime::fault_is_explained = false;
  *errno_place_ = errno_;
}

Status Call::retry_with_more_memory(Status status) {
  return layer() == Layer::driver && per_session<Quarantines>().give_up_all() ? attempt() : status;
}

void Call::report(Finding finding) {
  if (!is_judged()) return;
  if (finding.stack == 0) finding.stack = stack();
  if (finding.severity == Severity::error) runtime::fault_is_explained = true;
  if (finding.severity == Severity::error && may_make_gpu_fault(finding.kind)) {
    session().faults.note_cause();
  }
  mark_explained();
  session().report(finding);
}

Status Call::carry_out(std::optional<track::Verdict> verdict) {
  if (!verdict) return forward();
  if (!verdict->needs_failure) report(verdict->finding);
  const Status status = verdict->must_refuse ? CUDA_ERROR_INVALID_VALUE : forward();
  if (verdict->needs_failure && status == CUDA_ERROR_INVALID_VALUE) report(verdict->finding);
  return status;
}

Holder Call::holder() const {
  if (is_vendors_) {
    return outermost_.function().creates && !outermost_.is_vendors_ ? Holder::handle
                                                                    : Holder::library;
  }
  return annotations.ignoring != 0 ? Holder::ignored : Holder::program;
}

StackId Call::stack() {
  std::optional<StackId>& stack = outermost_.stack_;
  if (!stack) stack = session().stacks.capture(outermost_.frame_.stack - 1);
  return *stack;
}

SiteKey Call::site(const Resource& resource, int device) {
  return {&resource, api(), stack(), device, holder(), {}, annotations.outliving_test != 0};
}

void* Call::find_sibling(const char* symbol) const {
  if (void* redirected = find_in_same_static_runtime(binding_, symbol)) return redirected;
  // As seen from the library that has the real function, which the caller may only have opened.
  const stack::Module* provider = stack::module_at(real_);
  Function* function = find_function(symbol);
  return function != nullptr ? route(*function, provider) : find_real(symbol, provider);
}

}  // namespace cuguard::preload
