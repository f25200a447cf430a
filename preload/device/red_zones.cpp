#include "device/red_zones.hpp"

#include <set>
#include <thread>

#include "call/call.hpp"
#include "device/captures.hpp"
#include "device/driver.hpp"
#include "track/red_zone.hpp"

namespace cuguard::preload {
namespace {

using runtime::Session;
using track::Item;
using track::Zone;

bool is_written_by_cpu(const Item& block) { return block.resource().reach == Reach::shared; }

// Empty if it cannot be read.
std::string read_zone(const Item& block) {
  if (is_written_by_cpu(block)) return {reinterpret_cast<const char*>(block.end()), block.padding};
  std::string zone(block.padding, '\0');
  if (driver().cuMemcpyDtoH(zone.data(), block.end(), zone.size()) != CUDA_SUCCESS) zone.clear();
  return zone;
}

// A long overrun goes through its own zone and on through the blocks behind it.
bool is_overrun_from_before(const Item& block) {
  Item before;
  {
    const auto tracker = Session::get().tracker.lock();
    const auto found = tracker->blocks.overlapping(block.address - 1, block.address);
    if (found.empty()) return false;
    before = *found[0];
  }
  if (before.zone != Zone::written || before.state == track::State::freed) {
    return before.zone == Zone::breached;
  }
  // Through the driver even for host memory, which another thread may be freeing just now.
  char last = track::kZonePattern;
  driver().cuMemcpyDtoH(&last, before.padded_end() - 1, 1);
  return last != track::kZonePattern;
}

// Unlike a sync, this does not hang a program that exits while a kernel runs for ever.
bool becomes_idle(std::uint64_t context) {
  CUevent event = nullptr;
  if (driver().cuEventCreate(&event, CU_EVENT_DISABLE_TIMING) != CUDA_SUCCESS) return false;
  CUresult status = driver().cuCtxRecordEvent(reinterpret_cast<CUcontext>(context), event);
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(1);
  if (status == CUDA_SUCCESS) {
    while ((status = driver().cuEventQuery(event)) == CUDA_ERROR_NOT_READY &&
           std::chrono::steady_clock::now() < deadline) {
      std::this_thread::sleep_for(std::chrono::microseconds(100));
    }
  }
  driver().cuEventDestroy(event);
  return status == CUDA_SUCCESS;
}

std::vector<Item> blocks_with_written_zones() {
  std::vector<Item> blocks;
  const auto tracker = Session::get().tracker.lock();
  for (const Item* block : tracker->blocks.overlapping(0, UINT64_MAX)) {
    if (block->is_live() && block->zone == Zone::written) blocks.push_back(*block);
  }
  return blocks;
}

// Registered after CUDA has started, so it runs while CUDA still works.
void check_at_exit() {
  if (Session::if_started() == nullptr) return;
  std::set<std::uint64_t> contexts;
  for (const Item& block : blocks_with_written_zones()) contexts.insert(block.context);
  for (const std::uint64_t context : contexts) RedZones::check_context(context, 0);
}

}  // namespace

std::uint16_t RedZones::size_for(const Resource& resource, std::uint64_t size) const {
  // Where the CPU may not touch managed memory while any kernel runs, it cannot write a zone.
  if (resource.space == Space::managed &&
      !device_has(CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS)) {
    return 0;
  }
  const std::uint16_t zone = track::zone_size(size, resource.reach == Reach::shared);
  const std::uint64_t waste = track::zone_waste(size, zone);
  return waste == 0 || waste_ + waste <= track::kZoneWasteBudget ? zone : 0;
}

void RedZones::add(const Item& block) {
  waste_ += track::zone_waste(block.size, block.padding);
  if (!checks_at_exit_ && !checks_at_exit_.exchange(true)) std::atexit(check_at_exit);
  if (is_written_by_cpu(block)) {
    std::memset(reinterpret_cast<void*>(block.end()), track::kZonePattern, block.padding);
    Session::get().tracker->blocks.set_zone(block, Zone::written);
    return;
  }
  const auto unwritten = unwritten_.lock();
  (*unwritten)[block.address] = block.context;
  has_unwritten_ = true;
}

void RedZones::stop_writing(std::uint64_t address) {
  const auto unwritten = unwritten_.lock();
  unwritten->erase(address);
  has_unwritten_ = !unwritten->empty();
}

void RedZones::note_released(const Item& block) {
  if (const std::uint64_t waste = track::zone_waste(block.size, block.padding)) waste_ -= waste;
}

void RedZones::write_unwritten(CUstream stream) {
  const auto no_capture = per_session<Captures>().exclude();
  CUcontext context = nullptr;
  if (!no_capture || driver().cuStreamGetCtx(stream, &context) != CUDA_SUCCESS) return;
  Session& session = Session::get();
  const auto unwritten = unwritten_.lock();
  std::erase_if(*unwritten, [&](const auto& entry) {
    if (entry.second != reinterpret_cast<std::uintptr_t>(context)) return false;
    Item block;
    if (const auto tracker = session.tracker.lock();
        const Item* found = tracker->blocks.find(entry.first)) {
      block = *found;
    }
    if (block.padding != 0 && block.is_live() && block.zone == Zone::unwritten &&
        driver().cuMemsetD8Async(block.end(), static_cast<unsigned char>(track::kZonePattern),
                                 block.padding, stream) == CUDA_SUCCESS) {
      session.tracker->blocks.set_zone(block, Zone::written);
    }
    return true;
  });
  has_unwritten_ = !unwritten->empty();
}

std::optional<Finding> RedZones::check(const Item& block) {
  if (block.zone != Zone::written) return std::nullopt;
  const std::string zone = read_zone(block);
  std::optional<Finding> finding = track::check_zone(block, zone);
  if (!finding) return std::nullopt;
  Session::get().tracker->blocks.set_zone(
      block, zone.back() == track::kZonePattern ? Zone::damaged : Zone::breached);
  return zone.front() != track::kZonePattern && is_overrun_from_before(block) ? std::nullopt
                                                                              : finding;
}

void RedZones::check_context(std::uint64_t context, StackId stack) {
  std::vector<Item> blocks = blocks_with_written_zones();
  std::erase_if(blocks, [&](const Item& block) { return block.context != context; });
  if (blocks.empty()) return;
  const auto no_capture = per_session<Captures>().exclude();
  const ContextScope scope(context);
  if (!no_capture || !scope.is_entered() || !becomes_idle(context)) return;
  for (const Item& block : blocks) {
    std::optional<Finding> finding = check(block);
    if (!finding) continue;
    finding->with(cuguard::Role::here, stack != 0 ? stack : block.key().stack);
    Session::get().report(*finding);
  }
}

void RedZones::forget_context(std::uint64_t context) {
  std::erase_if(*unwritten_.lock(), [&](const auto& entry) { return entry.second == context; });
}

void RedZones::excuse(std::uint64_t begin, std::uint64_t end) {
  const auto tracker = Session::get().tracker.lock();
  for (Item* block : tracker->blocks.overlapping(begin, end)) block->zone = Zone::breached;
}

}  // namespace cuguard::preload
