#include "call/call.hpp"

#include <fmt/core.h>

#include "device/quarantines.hpp"
#include "intercept/routing.hpp"
#include "intercept/static_runtime.hpp"
#include "os/console.hpp"
#include "runtime/crash.hpp"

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
  if (parent_ == nullptr || real_ == nullptr) caller_ = elf::module_at(*frame.return_slot());
  if (real_ == nullptr) real_ = route(*binding.function, caller_);
  if (real_ == nullptr) {
    stop(
        fmt::format("the program calls {}, which no loaded library defines; link with cuguard's "
                    "CMake target or pkg-config file, not with -lcuguard",
                    function().symbol));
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

bool Call::make_room() const {
  return layer() == Layer::driver && per_session<Quarantines>().give_up_all();
}

Status Call::forward_slowly() {
  const Status status = attempt<arch::kMostStackWords>();
  return must_retry(status) ? attempt<arch::kMostStackWords>() : status;
}

void Call::report(Finding finding) {
  if (!is_judged()) return;
  if (finding.stack() == 0) finding.with(cuguard::Role::here, stack());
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
  if (!stack) stack = session().stacks.capture(outermost_.frame_.return_slot());
  return *stack;
}

SiteKey Call::site(const Resource& resource, int device) {
  return {&resource,
          api(),
          stack(),
          device,
          holder(),
          {},
          annotations.outliving_test != 0,
          static_cast<cuguard::Layer>(outermost_.layer())};
}

// Both look from the library that has the real function, which the caller may only have opened.
void* Call::sibling(const char* symbol) const {
  void* redirected = find_in_same_static_runtime(binding_, symbol);
  return redirected != nullptr ? redirected : find_real(symbol, elf::module_at(real_));
}

void* Call::sibling(Function& other) const {
  return layer() == Layer::runtime ? sibling(other.symbol) : route(other, elf::module_at(real_));
}

}  // namespace cuguard::preload
