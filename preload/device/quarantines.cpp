#include "device/quarantines.hpp"

#include <algorithm>

#include "call/call.hpp"
#include "device/driver.hpp"
#include "text/bytes.hpp"
#include "track/red_zone.hpp"

namespace cuguard::preload {
namespace {

using runtime::Session;

std::uint64_t budget() { return Session::get().options.quarantine_mib << 20; }

std::uint64_t reserved_size(const track::Item& block) {
  return round_up(block.size, track::kDevicePage);
}

void release(const track::Held& held, bool is_context_alive) {
  const track::Item& block = held.block;
  Session::get().tracker->blocks.set_held(block, false);
  if (held.is_reservation) {
    driver().cuMemAddressFree(block.address, reserved_size(block));
  } else if (!is_context_alive) {
    return;
  } else if (block.resource().releaser == Releaser::host_free) {
    driver().cuMemFreeHost(reinterpret_cast<void*>(block.address));
  } else {
    driver().cuMemFree(block.address);
  }
}

}  // namespace

bool Quarantines::can_hold_memory_of(const track::Item& block) {
  return track::Quarantine::can_hold_memory_of(block, budget());
}

void Quarantines::add(const track::Held& held) {
  Session::get().tracker->blocks.set_held(held.block, true);
  const auto evicted =
      by_context_->try_emplace(held.block.context, budget()).first->second.add(held);
  for (const track::Held& old : evicted) release(old, true);
}

void Quarantines::hold(const track::Item& block) { add({block, false}); }

void Quarantines::reserve_addresses_of(const track::Item& block) {
  const bool has_whole_pages =
      block.address % track::kDevicePage == 0 && block.size > track::kDevicePage;
  if (budget() == 0 || block.resource().space != Space::device || !has_whole_pages) return;
  CUdeviceptr address = 0;
  const std::uint64_t size = reserved_size(block);
  if (driver().cuMemAddressReserve(&address, size, 0, block.address, 0) != CUDA_SUCCESS) return;
  // The address is only a hint, and another thread may have been given it already.
  if (address == block.address) {
    add({block, true});
  } else {
    driver().cuMemAddressFree(address, size);
  }
}

bool Quarantines::give_up_all() {
  std::vector<track::Held> all;
  for (const auto quarantines = by_context_.lock(); auto& [context, quarantine] : *quarantines) {
    for (const track::Held& held : quarantine.take_all()) all.push_back(held);
  }
  // An allocation may be under way in a capture, whose mode can forbid this thread to free.
  auto mode = CU_STREAM_CAPTURE_MODE_RELAXED;
  driver().cuThreadExchangeStreamCaptureMode(&mode);
  for (const track::Held& held : all) release(held, true);
  driver().cuThreadExchangeStreamCaptureMode(&mode);
  return !all.empty();
}

void Quarantines::give_up(std::uint64_t context, bool is_alive) {
  auto quarantine = by_context_->extract(context);
  if (quarantine.empty()) return;
  for (const track::Held& held : quarantine.mapped().take_all()) release(held, is_alive);
}

std::uint64_t Quarantines::reclaimable_bytes(std::uint64_t context) {
  std::vector<std::uint64_t> pages;
  if (const auto quarantines = by_context_.lock(); quarantines->contains(context)) {
    pages = quarantines->at(context).device_pages();
  }
  const auto tracker = Session::get().tracker.lock();
  return track::kDevicePage * std::count_if(pages.begin(), pages.end(), [&](std::uint64_t page) {
           const auto blocks = tracker->blocks.overlapping(page, page + track::kDevicePage);
           return std::none_of(blocks.begin(), blocks.end(),
                               [](const track::Item* block) { return block->is_live(); });
         });
}

}  // namespace cuguard::preload
