// One intercepted call, for as long as it runs.
//
// An outer call and the calls that CUDA makes under it are one event: they share the outer call's
// name, its stack and its judgement.
#pragma once

#include <cuda.h>

#include <cerrno>
#include <cstring>
#include <optional>

#include "intercept/function.hpp"
#include "intercept/registry.hpp"
#include "runtime/session.hpp"
#include "track/place.hpp"

namespace cuguard::preload {

// What the program has said, through the C API, about this thread's next calls.
struct Annotations {
  int ignoring = 0;
  int outliving_test = 0;
};
inline constinit thread_local Annotations annotations;

class Call {
 public:
  Call(const Binding& binding, Frame& frame);
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;
  ~Call();

  static bool is_any_running() { return innermost_ != nullptr; }

  // Makes the real call. It is inline to spare a frame, as in entry.hpp.
  [[gnu::always_inline]] Status forward() {
    if (function().stack_words > arch::kUsualStackWords) return forward_slowly();
    const Status status = attempt<arch::kUsualStackWords>();
    return must_retry(status) ? forward_slowly() : status;
  }

  // For a call that is known to crash, or that must fail: returns `status` in its place.
  Status refuse(Status status) { return session().options.passive ? forward() : status; }
  Status refuse() { return refuse(function().api->refusal); }

  template <class T>
  [[nodiscard]] T argument(std::size_t slot) const {
    T value;
    std::memcpy(static_cast<void*>(&value), frame_.slot(slot), sizeof(T));
    return value;
  }
  void set_argument(std::size_t slot, std::uint64_t value) { *frame_.slot(slot) = value; }

  // Records a finding, by default at this call's stack, unless the call is not judged.
  void report(Finding finding);

  // Forwards or refuses the call as the verdict says, and reports its finding if that stands.
  Status carry_out(std::optional<track::Verdict> verdict);

  // Whether a finding accounts for this call's failure.
  [[nodiscard]] bool is_explained() const { return outermost_.is_explained_; }
  void mark_explained() { outermost_.is_explained_ = true; }

  // Whether the driver was asked to release something.
  [[nodiscard]] bool has_released() const { return outermost_.has_released_; }
  void mark_released() { outermost_.has_released_ = true; }

  [[nodiscard]] Holder holder() const;
  [[nodiscard]] bool is_judged() const { return holder() == Holder::program; }
  [[nodiscard]] bool is_vendors() const { return is_vendors_; }
  [[nodiscard]] bool is_outermost() const { return parent_ == nullptr; }
  [[nodiscard]] const Call* parent() const { return parent_; }

  // A driver call that came through a look-up may be a runtime's, made for reasons of its own.
  [[nodiscard]] bool is_written_by_user() const {
    return layer() != Layer::driver || binding_.real == nullptr;
  }

  [[nodiscard]] std::string_view api() const { return outermost_.function().name; }
  StackId stack();
  track::CallSite event() { return {api(), stack()}; }
  SiteKey site(const Resource& resource, int device);

  [[nodiscard]] runtime::Session& session() const { return runtime::Session::get(); }
  [[nodiscard]] const Function& function() const { return *binding_.function; }
  [[nodiscard]] Layer layer() const { return function().api->layer; }
  [[nodiscard]] bool has_per_thread_stream() const { return binding_.per_thread_stream; }
  [[nodiscard]] void* real() const { return real_; }

  // Another function of the same implementation, or null. See also CUGUARD_SIBLING.
  [[nodiscard]] void* sibling(const char* symbol) const;
  [[nodiscard]] void* sibling(Function& other) const;

 private:
  template <std::size_t kRoom>
  [[gnu::always_inline]] Status attempt() {
    // No word more than the function takes: its caller may be at the very top of a stack.
    arch::StackWords<kRoom> words{};
    for (std::size_t i = 0; i < kRoom && i < function().stack_words; ++i) {
      words[i] = frame_.stack[i];
    }
    *errno_place_ = errno_;
    const Status status = arch::forward_to(real_, &frame_, words);
    errno_ = *errno_place_;
    return status;
  }

  // The quarantine must never be the reason that a call finds no memory.
  [[nodiscard]] bool must_retry(Status status) const {
    return status == CUDA_ERROR_OUT_OF_MEMORY && make_room();
  }
  [[nodiscard]] bool make_room() const;
  Status forward_slowly();

  static inline constinit thread_local Call* innermost_ = nullptr;

  int* const errno_place_ = &errno;
  int errno_ = *errno_place_;  // The program's, kept from whatever cuguard does.
  const Binding& binding_;
  Frame& frame_;
  Call* const parent_;
  Call& outermost_;
  const elf::Module* caller_ = nullptr;
  void* real_;
  std::optional<StackId> stack_;
  bool is_vendors_ = false;
  bool is_explained_ = false;
  bool has_released_ = false;
};

template <class... Parameters>
constexpr std::size_t count_arguments(Status (* /*handler*/)(Call&, Parameters...)) {
  return sizeof...(Parameters);
}

// Makes a Handler of a function that takes the Call and the first few parameters of `Type`.
template <class Type, auto kHandler>
Status adapt(Call& call) {
  return [&]<std::size_t... kIndex>(std::index_sequence<kIndex...>) {
    return kHandler(call, call.argument<typename Layout<Type>::template Parameter<kIndex>>(
                              Layout<Type>::kPlaces.slots[kIndex])...);
  }
  (std::make_index_sequence<count_arguments(kHandler)>());
}

// For a handler's parameter that is an address, whether the API makes it a pointer or an integer.
struct Address {
  template <class T>
  Address(T* pointer) : value(reinterpret_cast<std::uintptr_t>(pointer)) {}
  Address(unsigned long long address) : value(address) {}
  operator std::uint64_t() const { return value; }

  std::uint64_t value;
};

// For a parameter that a handler has no use for.
struct Unused {
  template <class T>
  Unused(const T& /*value*/) {}
};

// One T for each session: a forked child gets a new one, with none of the parent's locks held.
template <class T>
T& per_session() {
  struct Slot {
    runtime::Session* session;
    T value;
  };
  static constinit std::atomic<Slot*> current = nullptr;
  runtime::Session& session = runtime::Session::get();
  Slot* slot = current.load(std::memory_order_acquire);
  if (slot != nullptr && slot->session == &session) return slot->value;
  auto* made = new Slot{&session, T()};
  if (current.compare_exchange_strong(slot, made)) return made->value;
  delete made;
  return slot->value;
}

}  // namespace cuguard::preload

// The intercepted function `symbol`, from the same implementation as the call's own; or null.
#define CUGUARD_SIBLING(call, symbol)                                    \
  reinterpret_cast<decltype(&symbol)>((call).sibling([]() -> Function& { \
    static Function& other = *find_function(#symbol);                    \
    return other;                                                        \
  }()))

#define CUGUARD_HOOK(symbol, ...) \
  Hook { #symbol, adapt < decltype(symbol), __VA_ARGS__> }
