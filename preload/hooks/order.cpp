// The calls that order the work of streams, and those with which the host waits for it.

#include "hooks/objects.hpp"
#include "toolkit/driver.hpp"

namespace cuguard::preload {
namespace {

Status await_context(Call& call, ContextId context) {
  return call.then_tell<events::Wait>([=] { return events::ContextIdle{context}; });
}

Status await_current_context(Call& call) { return await_context(call, 0); }

Status await_stream(Call& call) {
  return call.then_tell<events::Wait>([&] { return events::StreamIdle{call.stream()}; });
}

Status await_event(Call& call, Address event) {
  return call.then_tell<events::Wait>([=] { return events::EventDone{event}; });
}

// It fails unless both are complete.
Status time_between(Call& call, Unused /*result*/, Address start, Address end) {
  if (await_event(call, start) == CUDA_SUCCESS) call.tell(events::EventDone{end});
  return call.status();
}

Status record(Call& call, Address event) {
  return call.then_tell([&] { return events::RecordEvent{event, call.stream()}; });
}

Status make_stream_wait(Call& call, Unused /*stream*/, Address event) {
  return call.then_tell([&] { return events::AwaitEvent{event, call.stream()}; });
}

Status make_context_wait(Call& call, Unused /*context*/, Address event) {
  return call.then_tell([=] { return events::AwaitEvent{event, 0}; });
}

Status export_event(Call& call, Unused /*result*/, Address event) {
  return call.then_tell([=] { return events::ShareEvent{event}; });
}

Status import_event(Call& call, const Address* event) {
  if (obtain<resources::k_CUevent>(call, event) == CUDA_SUCCESS) {
    call.tell(events::ShareEvent{*event});
  }
  return call.status();
}

template <Link kLink>
Status order(Call& call) {
  return call.then_tell([&] { return events::Order{call.stream(), kLink}; });
}

Status follow_all(Call& call) {
  return call.then_tell([] { return events::Barrier{}; });
}

// Stands in for a host function of the program's, to tell when that has returned.
template <class... Leading>
struct Relay {
  static void run(Leading... leading, void* own) {
    const Relay relay = *std::unique_ptr<Relay>(static_cast<Relay*>(own));
    relay.function(leading..., relay.data);
    runtime::Session::get().tell("", nullptr, events::HostFunctionEnded{relay.ticket});
  }

  void (*function)(Leading..., void*);
  void* data;
  std::uint64_t ticket;
};

template <class... Leading>
Status call_on_host(Call& call, Unused /*stream*/, decltype(Relay<Leading...>::function) function,
                    void* data) {
  events::HostFunction event{call.stream()};
  return call.submit(event, [&] {
    if (event.ticket == 0 || function == nullptr) return call.forward();
    auto* relay = new Relay<Leading...>{function, data, event.ticket};
    call.set_argument(1, reinterpret_cast<Address>(&Relay<Leading...>::run));
    call.set_argument(2, address_of(relay));
    const Status status = call.forward();
    if (status != CUDA_SUCCESS) delete relay;
    return status;
  });
}

}  // namespace

CUGUARD_HOOK(wait_for_context, await_context)
CUGUARD_HOOK(wait_for_current_context, await_current_context)
CUGUARD_HOOK(wait_for_stream, await_stream)
CUGUARD_HOOK(wait_for_event, await_event)
CUGUARD_HOOK(time_events, time_between)
CUGUARD_HOOK(record_event, record)
CUGUARD_HOOK(stream_waits, make_stream_wait)
CUGUARD_HOOK(context_waits, make_context_wait)
CUGUARD_HOOK(export_event, preload::export_event)
CUGUARD_HOOK(import_event, preload::import_event)
CUGUARD_HOOK(enqueue, order<Link{}>)
CUGUARD_HOOK(wait_unseen, order<kWaits>)
CUGUARD_HOOK(signal_unseen, order<kSignals>)
CUGUARD_HOOK(order_unseen, order<kWaitsAndSignals>)
CUGUARD_HOOK(follow_all_streams, follow_all)
CUGUARD_HOOK(host_function, call_on_host<>)
CUGUARD_HOOK(stream_callback, call_on_host<CUstream, CUresult>)

}  // namespace cuguard::preload
