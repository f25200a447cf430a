#include "stack/unwind.hpp"

#include <unwind.h>

#include <algorithm>
#include <array>
#include <boost/stacktrace/safe_dump_to.hpp>

#include "elf/modules.hpp"
#include "os/cancellation.hpp"

namespace cuguard::stack {
namespace {

// Room for cuguard's own frames, and those of the CUDA calls under the one being recorded.
constexpr std::size_t kInnerFrames = 64;

struct SlotSearch {
  ReturnSlot first;
  std::span<const std::uintptr_t> addresses;
  std::vector<ReturnSlot> slots;
};

_Unwind_Reason_Code visit_frame(_Unwind_Context* context, void* argument) {
  auto& search = *static_cast<SlotSearch*>(argument);
  // The unwinder's CFA is that of the frame called from this one: just above the return address.
  const ReturnSlot slot = arch::slot_below(reinterpret_cast<const void*>(_Unwind_GetCFA(context)));
  if (search.slots.empty() && slot != search.first) return _URC_NO_REASON;
  const std::uintptr_t address = search.addresses[search.slots.size()];
  const bool ascends = search.slots.empty() || slot > search.slots.back();
  if (!ascends || _Unwind_GetIP(context) != address || *slot != address) return _URC_END_OF_STACK;
  search.slots.push_back(slot);
  return search.slots.size() == search.addresses.size() ? _URC_END_OF_STACK : _URC_NO_REASON;
}

}  // namespace

std::vector<std::uintptr_t> unwind(std::uintptr_t first, FastUnwinder fast) {
  std::array<std::uintptr_t, kDepthLimit + kInnerFrames> all;
  std::size_t depth = 0;
  const NoCancellation no_cancellation;
  const std::shared_lock no_fork(elf::loader_gate);
  if (fast != nullptr && elf::unloaded_modules_in_stacks() == 0) {
    depth = std::max(fast(reinterpret_cast<void**>(all.data()), static_cast<int>(all.size())), 0);
  } else {
    depth = boost::stacktrace::safe_dump_to(all.data(), sizeof all);
  }
  const std::uintptr_t* const end = std::find(all.cbegin(), all.cbegin() + depth, 0);
  const std::uintptr_t* const start = std::find(all.cbegin(), end, first);
  if (start == end) return {first};
  return {start, std::min(end, start + kDepthLimit)};
}

std::vector<ReturnSlot> find_return_slots(ReturnSlot first,
                                          std::span<const std::uintptr_t> addresses) {
  SlotSearch search{first, addresses, {}};
  const std::shared_lock no_fork(elf::loader_gate);
  _Unwind_Backtrace(visit_frame, &search);
  if (search.slots.size() != addresses.size()) search.slots.clear();
  return std::move(search.slots);
}

}  // namespace cuguard::stack
