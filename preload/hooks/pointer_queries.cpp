// Keeps red zones and the quarantine out of what the driver says about memory.

#include "call/call.hpp"
#include "device/driver.hpp"
#include "device/process_memory.hpp"
#include "device/quarantines.hpp"
#include "hooks/hooks.hpp"
#include "text/bytes.hpp"

namespace cuguard::preload {
namespace {

// The driver is asked about this instead of an address that only cuguard keeps valid, and so
// gives exactly the answer that it has for memory that it does not know.
constexpr std::uint64_t kNoMemory = 0x1000;

// Swaps the address in `slot` if need be. Returns the live block that it is in, if any.
std::optional<track::Item> hide_own_memory(Call& call, std::size_t slot) {
  const auto address = call.argument<std::uint64_t>(slot);
  if (call.session().options.passive || !cuda_pages.may_contain(address)) return std::nullopt;
  const auto tracker = call.session().tracker.lock();
  const auto blocks = tracker->blocks.overlapping(address, address + 1);
  if (blocks.empty()) return std::nullopt;
  const track::Item& block = *blocks[0];
  if (block.is_live() && address < block.end()) return block;
  if (block.is_live() || block.state == track::State::held) call.set_argument(slot, kNoMemory);
  return std::nullopt;
}

void correct_attribute(CUpointer_attribute attribute, void* data, std::uint64_t address,
                       const std::optional<track::Item>& block) {
  if (data == nullptr) return;
  auto& value = *static_cast<std::uint64_t*>(data);
  if (attribute == CU_POINTER_ATTRIBUTE_RANGE_SIZE && block && block->padding != 0) {
    value = block->size;
  }
  const bool is_address = attribute == CU_POINTER_ATTRIBUTE_HOST_POINTER ||
                          attribute == CU_POINTER_ATTRIBUTE_DEVICE_POINTER;
  if (is_address && value == kNoMemory) value = address;
}

Status get_attribute(Call& call, void* data, CUpointer_attribute attribute, CUdeviceptr address) {
  const auto block = hide_own_memory(call, 2);
  const Status status = call.forward();
  if (status == CUDA_SUCCESS) correct_attribute(attribute, data, address, block);
  return status;
}

Status get_attributes(Call& call, unsigned count, const CUpointer_attribute* attributes,
                      void** data, CUdeviceptr address) {
  const auto block = hide_own_memory(call, 3);
  const Status status = call.forward();
  for (unsigned i = 0; status == CUDA_SUCCESS && i < count; ++i) {
    correct_attribute(attributes[i], data[i], address, block);
  }
  return status;
}

Status get_address_range(Call& call, Unused /*base*/, std::size_t* size) {
  const auto block = hide_own_memory(call, 2);
  const Status status = call.forward();
  if (status == CUDA_SUCCESS && size != nullptr && block && block->padding != 0) {
    *size = block->size;
  }
  return status;
}

// For the functions whose second parameter is an address to be looked up.
Status query(Call& call) {
  hide_own_memory(call, 1);
  return call.forward();
}

Status export_memory(Call& call, CUipcMemHandle* handle) {
  const auto block = hide_own_memory(call, 1);
  const Status status = call.forward();
  if (status != CUDA_SUCCESS || !block) return status;
  // Another process may keep using it, so its free is forwarded at once.
  if (const auto tracker = call.session().tracker.lock();
      auto* original = tracker->blocks.find(block->address)) {
    original->is_exported = true;
  }
  // The handle tells the importer the block's size. It is opaque, so it is corrected only if the
  // padded size is found where drivers have been seen to keep it.
  constexpr std::size_t kSizeOffset = 16;
  if (read_at<std::uint64_t>({handle->reserved, sizeof *handle}, kSizeOffset) ==
      block->size + block->padding) {
    std::memcpy(&handle->reserved[kSizeOffset], &block->size, sizeof block->size);
  }
  return status;
}

Status get_memory_info(Call& call, std::size_t* available) {
  const Status status = call.forward();
  if (status == CUDA_SUCCESS && available != nullptr) {
    *available += per_session<Quarantines>().reclaimable_bytes(current_context());
  }
  return status;
}

constexpr auto kHooks = std::to_array<Hook>({
    CUGUARD_HOOK(cuPointerGetAttribute, get_attribute),
    CUGUARD_HOOK(cuPointerGetAttributes, get_attributes),
    CUGUARD_HOOK(cuMemGetAddressRange_v2, get_address_range),
    CUGUARD_HOOK(cuMemHostGetDevicePointer_v2, query),
    CUGUARD_HOOK(cuMemHostGetFlags, query),
    CUGUARD_HOOK(cuIpcGetMemHandle, export_memory),
    CUGUARD_HOOK(cuMemGetInfo_v2, get_memory_info),
});

}  // namespace

std::span<const Hook> pointer_query_hooks() { return kHooks; }

}  // namespace cuguard::preload
