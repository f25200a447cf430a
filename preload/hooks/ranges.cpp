// Calls that are given a part of a block, and do not copy it.

#include "hooks/hook.hpp"

namespace cuguard::preload {
namespace {

// On a stream it is work like any other, which the legacy stream orders.
Status then_queue(Call& call, Status status, Link link = {}) {
  if (status == status::success && call.has_stream()) {
    call.tell(events::Order{call.stream(), link});
  }
  return status;
}

Status refer(Call& call, Address address, std::size_t size) {
  const Range range{address, size};
  return then_queue(call, call.submit(events::Refer{{&range, 1}}));
}

Status refer_to_many(Call& call, const Address* addresses, const std::size_t* sizes,
                     std::size_t count) {
  std::vector<Range> ranges;
  for (std::size_t i = 0; addresses != nullptr && sizes != nullptr && i < count; ++i) {
    ranges.push_back({addresses[i], sizes[i]});
  }
  return then_queue(call, call.submit(events::Refer{ranges}));
}

template <Link kLink, std::size_t kSize>
Status refer_to_value(Call& call, Unused /*stream*/, Address address) {
  const Range range{address, kSize};
  return then_queue(call, call.submit(events::Refer{{&range, 1}}), kLink);
}

template <std::size_t kSlot>
Status ask_about_range(Call& call) {
  return refer(call, call.argument<Address>(kSlot), call.argument<std::size_t>(kSlot + 1));
}

Status attach(Call& call, Unused /*stream*/, Address address, std::size_t size) {
  constexpr std::size_t kSizeSlot = 2;
  const Range range{address, size};
  events::Attach request{{{&range, 1}}};
  return then_queue(call, call.submit(request, [&] {
    if (request.is_whole) call.set_argument(kSizeSlot, 0);
    return call.forward();
  }));
}

}  // namespace

CUGUARD_HOOK(refer_to_range, refer)
CUGUARD_HOOK(refer_to_ranges, refer_to_many)
CUGUARD_HOOK(wait_for_value_32, refer_to_value<kWaits, 4>)
CUGUARD_HOOK(wait_for_value_64, refer_to_value<kWaits, 8>)
CUGUARD_HOOK(write_value_32, refer_to_value<kSignals, 4>)
CUGUARD_HOOK(write_value_64, refer_to_value<kSignals, 8>)
CUGUARD_HOOK(query_range_attribute, ask_about_range<3>)
CUGUARD_HOOK(query_range_attributes, ask_about_range<4>)
CUGUARD_HOOK(attach_block, attach)

}  // namespace cuguard::preload
