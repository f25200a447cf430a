#include "device/sampler.hpp"

#include "call/call.hpp"
#include "device/captures.hpp"
#include "device/quarantines.hpp"

namespace cuguard::preload {
namespace {

void sample_pool(ledger::Writer& ledger, int device, CUmemoryPool pool) {
  const bool is_default = pool == nullptr;
  if (is_default && driver().cuDeviceGetMemPool(&pool, device) != CUDA_SUCCESS) return;
  ledger::Pool sample{reinterpret_cast<std::uintptr_t>(pool), device, is_default ? 1U : 0U, 0, 0};
  driver().cuMemPoolGetAttribute(pool, CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT,
                                 &sample.reserved_bytes);
  driver().cuMemPoolGetAttribute(pool, CU_MEMPOOL_ATTR_USED_MEM_CURRENT, &sample.used_bytes);
  ledger.sample_pool(sample);
}

}  // namespace

void Sampler::note_allocation(int device, std::uint64_t tracked_bytes,
                              std::optional<CUmemoryPool> pool) {
  {
    const auto thresholds = next_at_.lock();
    std::uint64_t& next = (*thresholds)[{device, pool}];
    if (tracked_bytes < next) return;
    next = tracked_bytes + std::max(tracked_bytes / 8, std::uint64_t{1} << 20);
  }
  const auto no_capture = per_session<Captures>().exclude();
  if (!no_capture) return;
  ledger::Writer& ledger = runtime::Session::get().ledger;
  if (pool) sample_pool(ledger, device, *pool);
  std::size_t available = 0;
  std::size_t total = 0;
  if (device != current_device() || driver().cuMemGetInfo(&available, &total) != CUDA_SUCCESS) {
    return;
  }
  available += per_session<Quarantines>().reclaimable_bytes(current_context());
  ledger.sample_device(device, total, total - std::min(available, total), tracked_bytes);
}

}  // namespace cuguard::preload
