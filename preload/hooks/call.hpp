// One intercepted call, for as long as it runs: its arguments, and the way on to CUDA.
#pragma once

#include <cerrno>
#include <cstring>

#include "intercept/function.hpp"
#include "runtime/session.hpp"

namespace cuguard::preload {

class Call : public checks::Call {
 public:
  Call(const Binding& binding, arch::Frame& frame);
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;
  ~Call() { *errno_place_ = errno_; }

  // Makes the real call, unseen by the checks. It is inline to spare a frame; see arch/entry.hpp.
  [[gnu::always_inline]] Status forward() {
    *errno_place_ = errno_;
    const Status status = arch::forward(real_, frame_, function_->stack_words);
    errno_ = *errno_place_;
    return status;
  }

  template <class Event>
  void tell(const Event& event) {
    checker().tell(*this, event);
  }

  // Makes the real call, unless a check answers it. `perform` must forward it, and may change the
  // arguments before and read the results after.
  template <class Event, class Perform>
  [[gnu::always_inline]] Status submit(Event&& event, Perform perform) {
    return checker().submit(*this, event, perform);
  }

  template <class Event = events::Plain>
  [[gnu::always_inline]] Status submit(Event&& event = {}) {
    return submit(
        event, [this]() __attribute__((always_inline)) { return forward(); });
  }

  // Submits the call, and if it succeeds, tells the event that `result` makes of that.
  template <class Event = events::Plain, class Result>
  [[gnu::always_inline]] Status then_tell(Result result) {
    if (submit(Event{}) == status::success) tell(result());
    return status();
  }

  template <class T>
  [[nodiscard]] T argument(std::size_t slot) const {
    T value;
    std::memcpy(static_cast<void*>(&value), frame_.slot(slot), sizeof(T));
    return value;
  }
  void set_argument(std::size_t slot, std::uint64_t value) { *frame_.slot(slot) = value; }

  [[nodiscard]] arch::Frame& frame() const { return frame_; }

  // The tracked objects among the parameters; none if it is not known which version this is.
  [[nodiscard]] std::span<const api::HandleParameter> handle_parameters() const {
    return has_handles_ ? function_->signature->handles : std::span<const api::HandleParameter>();
  }
  [[nodiscard]] Handle handle(const api::HandleParameter& parameter) const;

  [[nodiscard]] bool has_stream() const {
    return function_->signature->stream_slot != api::Signature::kNoSlot;
  }

  // The stream that the call works on, or that `given` means for it.
  [[nodiscard]] StreamId stream() const {
    return stream(has_stream() ? argument<StreamId>(function_->signature->stream_slot) : 0);
  }
  [[nodiscard]] StreamId stream(StreamId given) const {
    if (given != 0) return given;
    // The simulated runtime has one function for both, which passes its zero on.
    const bool is_passed_on = parent() != nullptr && parent()->layer() == Layer::runtime &&
                              static_cast<const Call*>(parent())->binding_.per_thread_stream;
    return binding_.per_thread_stream || is_passed_on ? kPerThreadStream : kLegacyStream;
  }

  [[nodiscard]] const Function& function() const { return *function_; }
  [[nodiscard]] void* real() const { return real_; }
  // The module that has the real function, if any.
  [[nodiscard]] const elf::Module* provider() const {
    return provider_ != nullptr ? provider_ : elf::module_at(real_);
  }
  static checks::Checker& checker() { return runtime::Session::get().checker; }

  // Another function of the same implementation, or null. See also CUGUARD_SIBLING.
  [[nodiscard]] void* sibling(const char* symbol) const;
  [[nodiscard]] void* sibling(Function& other) const;
  // Unlike those, this never looks in other libraries.
  [[nodiscard]] bool comes_with(const char* symbol) const;

 private:
  void choose_version();

  int* const errno_place_ = &errno;
  int errno_ = *errno_place_;  // The program's, kept from whatever cuguard does.
  bool has_handles_;
  const Binding& binding_;
  const Function* function_;
  arch::Frame& frame_;
  void* real_;
  const elf::Module* provider_ = nullptr;  // If it was at hand.
};

}  // namespace cuguard::preload

// The library function `symbol`, from the same implementation as the call's own; or null.
#define CUGUARD_SIBLING(call, symbol)                                    \
  reinterpret_cast<decltype(&symbol)>((call).sibling([]() -> Function& { \
    static Function& other = *find_function(#symbol);                    \
    return other;                                                        \
  }()))
