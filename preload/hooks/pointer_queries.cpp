// What the driver says about memory.

#include "hooks/hook.hpp"
#include "text/bytes.hpp"
#include "toolkit/driver.hpp"

namespace cuguard::preload {
namespace {

// Asks about the address in `slot`, or about the one that the checks give in its place.
template <class Query = events::Query>
Query ask(Call& call, std::size_t slot) {
  Query query{events::Query{call.argument<Address>(slot)}};
  call.submit(query, [&] {
    call.set_argument(slot, query.asked);
    return call.forward();
  });
  return query;
}

void correct(const events::Query& query, CUpointer_attribute attribute, std::uint64_t* value) {
  if (value == nullptr) return;
  if (attribute == CU_POINTER_ATTRIBUTE_RANGE_SIZE && query.padding != 0) *value = query.size;
  const bool is_address = attribute == CU_POINTER_ATTRIBUTE_HOST_POINTER ||
                          attribute == CU_POINTER_ATTRIBUTE_DEVICE_POINTER;
  if (is_address && *value == query.asked) *value = query.address;
}

Status query_attribute(Call& call, std::uint64_t* value, CUpointer_attribute attribute) {
  const events::Query query = ask(call, 2);
  if (call.has_succeeded()) correct(query, attribute, value);
  return call.status();
}

Status query_attributes(Call& call, unsigned count, const CUpointer_attribute* attributes,
                        std::uint64_t** values) {
  const events::Query query = ask(call, 3);
  for (unsigned i = 0; call.has_succeeded() && i < count; ++i) {
    correct(query, attributes[i], values[i]);
  }
  return call.status();
}

Status query_range(Call& call, Unused /*base*/, std::uint64_t* size) {
  return query_attribute(call, size, CU_POINTER_ATTRIBUTE_RANGE_SIZE);
}

Status query_host_memory(Call& call) {
  ask(call, 1);
  return call.status();
}

Status export_memory(Call& call, CUipcMemHandle* handle) {
  const auto query = ask<events::Export>(call, 1);
  // The handle tells the importer the block's size. It is opaque, so it is corrected only if the
  // padded size is found where drivers have been seen to keep it.
  constexpr std::size_t kSizeOffset = 16;
  if (call.has_succeeded() && read_at<std::uint64_t>({handle->reserved, sizeof *handle},
                                                     kSizeOffset) == query.size + query.padding) {
    std::memcpy(&handle->reserved[kSizeOffset], &query.size, sizeof query.size);
  }
  return call.status();
}

Status query_free_memory(Call& call, std::size_t* available) {
  if (call.submit() == CUDA_SUCCESS && available != nullptr) {
    call.tell(events::FreeMemory{*available});
  }
  return call.status();
}

}  // namespace

CUGUARD_HOOK(query_attribute, preload::query_attribute)
CUGUARD_HOOK(query_attributes, preload::query_attributes)
CUGUARD_HOOK(query_range, preload::query_range)
CUGUARD_HOOK(query_host_memory, preload::query_host_memory)
CUGUARD_HOOK(export_memory, preload::export_memory)
CUGUARD_HOOK(query_free_memory, preload::query_free_memory)

}  // namespace cuguard::preload
