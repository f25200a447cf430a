// Owns all that is known about one process, and hands each event to the checks.
#pragma once

#include "checks/list.hpp"

namespace cuguard::checks {

class Checker {
 public:
  Checker(const Settings& settings, driver::Driver& driver, Host& host, SiteRecorder& sites,
          Inheritance& inheritance)
      : state_(settings, driver, host, sites, inheritance) {}

  State& state() { return state_; }

  template <class Event>
  void tell(Call& call, const Event& event) {
    call.state_ = &state_;
    for_each([&](auto& check) {
      if constexpr (requires { check.on(call, event); }) check.on(call, event);
    });
  }

  // `forward` makes the real call, and returns its status. This is inline to spare a frame around
  // it; see arch/entry.hpp.
  template <class Event, class Forward>
  [[gnu::always_inline]] Status submit(Call& call, Event& event, Forward forward) {
    if (call.is_answered()) return call.status();
    before(call, event);
    if (!call.is_answered()) {
      do {
        call.is_forwarded_ = true;
        call.status_ = forward();
        call.is_forwarded_ = false;
      } while (!call.has_succeeded() && retry(call, event));
    }
    after(call, event);
    return call.status();
  }

 private:
  template <class Visit>
  [[gnu::always_inline]] void for_each(Visit visit) {
    std::apply([&](auto&... check) { (visit(check), ...); }, checks_);
  }

  template <class Event>
  void before(Call& call, Event& event) {
    call.state_ = &state_;
    for_each([&](auto& check) {
      if constexpr (requires { check.before(call, event); }) {
        if (!call.is_answered()) check.before(call, event);
      }
    });
  }

  // From the last check to the first, as each undoes its part in the failure, until one asks.
  template <class Event, std::size_t kCount = std::tuple_size_v<Checks>>
  [[gnu::cold]] bool retry(Call& call, Event& event) {
    if constexpr (kCount == 0) {
      return false;
    } else {
      auto& check = std::get<kCount - 1>(checks_);
      if constexpr (requires { check.retry(call, event); }) {
        if (check.retry(call, event)) return call.is_retried_ = true;
      }
      return retry<Event, kCount - 1>(call, event);
    }
  }

  template <class Event>
  void after(Call& call, Event& event) {
    for_each([&](auto& check) {
      if constexpr (requires { check.after(call, event); }) check.after(call, event);
    });
  }

  State state_;
  Checks checks_;
};

}  // namespace cuguard::checks
