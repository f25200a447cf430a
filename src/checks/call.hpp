// One call of the program's, as the checks see it.
//
// An outer call and the calls that CUDA makes under it share the outer call's name, its stack and
// its judgement.
#pragma once

#include <optional>

#include "checks/state.hpp"
#include "model/events.hpp"
#include "model/status.hpp"

namespace cuguard::checks {

// What the program has said, through the C API, about this thread's next calls.
struct Annotations {
  int ignoring = 0;
  int outliving_test = 0;
};
inline constinit thread_local Annotations annotations;

class Call {
 public:
  // It is part of the call that this thread is in, if any, unless it is of the host's layer.
  Call(const Callee& callee, arch::ReturnSlot origin)
      : callee_(callee),
        origin_(origin),
        previous_(innermost_),
        parent_(callee.layer != Layer::host ? previous_ : nullptr),
        outermost_(parent_ != nullptr ? parent_->outermost_ : *this),
        is_vendors_(parent_ != nullptr &&
                    (parent_->is_vendors_ || parent_->layer() == Layer::library)) {
    innermost_ = this;
  }
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;
  ~Call() { innermost_ = previous_; }

  static bool is_any_running() { return innermost_ != nullptr; }
  static Call* running() { return innermost_; }

  // Who calls what.

  [[nodiscard]] const Callee& callee() const { return callee_; }
  [[nodiscard]] Layer layer() const { return callee_.layer; }
  [[nodiscard]] const Callee& outermost() const { return outermost_.callee_; }
  [[nodiscard]] const Call* parent() const { return parent_; }
  [[nodiscard]] bool is_outermost() const { return parent_ == nullptr; }

  void mark_vendors() { is_vendors_ = true; }
  [[nodiscard]] bool is_vendors() const { return is_vendors_; }
  [[nodiscard]] bool is_judged() const { return !is_vendors_ && annotations.ignoring == 0; }

  // A driver call that came through a look-up may be a runtime's, made for reasons of its own.
  void mark_looked_up() { is_looked_up_ = true; }
  [[nodiscard]] bool is_written_by_user() const {
    return layer() != Layer::driver || !is_looked_up_;
  }

  // For the checks.

  [[nodiscard]] State& state() const { return *state_; }
  [[nodiscard]] bool is_passive() const { return state_->settings.is_passive; }

  StackId stack() {
    std::optional<StackId>& stack = outermost_.stack_;
    if (!stack) stack = state_->host.capture(outermost_.origin_);
    return *stack;
  }
  track::CallSite call_site() { return {outermost().name, stack()}; }
  SiteKey site(const Resource& resource, int device);

  // For the one stream that the call works on.
  ContextId context_of(StreamId stream) {
    if (context_ == 0) context_ = state_->context_of(stream).id;
    return context_;
  }

  // Gives the finding this call's name and stack.
  [[gnu::cold]] Finding& sign(Finding& finding);

  // Signs and records a finding, unless the call is not judged.
  [[gnu::cold]] void report(Finding finding);

  // Whether a finding accounts for this call's failure.
  [[nodiscard]] bool is_explained() const { return outermost_.is_explained_; }
  void mark_explained() { outermost_.is_explained_ = true; }

  // Whether it, or a call inside it, has failed because the simulated device does not model it.
  [[nodiscard]] bool is_unmodelled() const { return outermost_.is_unmodelled_; }
  void mark_unmodelled() { outermost_.is_unmodelled_ = true; }

  // Whether this interrupts a call that got an error.
  [[nodiscard]] bool interrupts_an_error() const {
    return previous_ != nullptr && previous_->outermost_.has_error_;
  }

  // Whether the driver was asked to release something.
  [[nodiscard]] bool has_released() const { return outermost_.has_released_; }
  void mark_released() { outermost_.has_released_ = true; }

  // Waits for the current context, once, as a free does.
  bool wait_for_device();

  // The outcome.

  // The call is not forwarded, and later checks do not see it before it would have been.
  void answer(Status status) {
    status_ = status;
    is_answered_ = true;
  }

  // The program gets this in place of what CUDA has said.
  void correct(Status status) { status_ = status; }

  // For a call that is known to crash, or that must fail. With --passive it goes ahead.
  void refuse(Status status) {
    if (!is_passive()) answer(status);
  }
  void refuse() { refuse(callee_.api->refusal); }

  [[nodiscard]] bool is_answered() const { return is_answered_; }
  [[nodiscard]] Status status() const { return status_; }
  [[nodiscard]] bool has_succeeded() const { return status_ == status::success; }
  [[nodiscard]] bool is_first_attempt() const { return !is_retried_; }

  // Whether a release that got this call's status did the program's part.
  [[nodiscard]] bool counts_as_release() const {
    return has_succeeded() || layer() == Layer::library || status::kills_context(status_) ||
           status_ == status::shut_down;
  }

  // What an allocation asks for, and where it is to put the pointer.
  Range& wish() { return outermost_.wish_; }

  // For the driver to say why the call that this thread is in fails.
  static void take_explanation(std::string_view text);
  [[nodiscard]] std::string_view explanation() const {
    return outermost_.explanation_ ? *outermost_.explanation_ : std::string_view();
  }

  // A copy of what the call makes, or properly releases: left by one check for those after it.
  std::optional<track::Item> subject;

  // A finding that stands only if CUDA rejects the call: left by a check for itself.
  std::optional<Finding> doubt;

 private:
  friend class Checker;

  static inline constinit thread_local Call* innermost_ = nullptr;

  const Callee& callee_;
  arch::ReturnSlot origin_;
  Call* const previous_;
  Call* const parent_;
  Call& outermost_;
  State* state_ = nullptr;
  std::optional<StackId> stack_;
  ContextId context_ = 0;
  Range wish_;
  std::optional<std::string> explanation_;
  Status status_ = status::success;
  bool is_forwarded_ = false;  // It is in CUDA, and not in a check.
  bool is_vendors_;
  bool is_looked_up_ = false;
  bool is_answered_ = false;
  bool is_retried_ = false;
  bool is_explained_ = false;
  bool is_unmodelled_ = false;
  bool has_error_ = false;
  bool has_released_ = false;
  bool has_waited_ = false;
};

}  // namespace cuguard::checks
