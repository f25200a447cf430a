#include "heap/stacks.hpp"

#include <unwind.h>

#include "text/hash.hpp"

namespace cuguard::heap {

HeapStackId Stacks::follow(std::uint64_t key) const {
  const Links* links = links_.get();
  for (std::uint64_t place = key >> (64 - kLinkBits); links != nullptr; ++place) {
    const std::uint64_t link = (*links)[place % links->size()].load(std::memory_order_acquire);
    if (link == 0 || (link ^ key) <= kIdMask) return link & kIdMask;
  }
  return 0;
}

HeapStackId Stacks::find(arch::ReturnSlot first) {
  std::uint64_t key = mix(mix(0, reinterpret_cast<std::uintptr_t>(first)), *first);
  Fork fork;
  while (const HeapStackId id = follow(key)) {
    const Stack& stack = at(id);
    if (stack.first != first) return 0;
    fork = {id, stack.parts_at(fork.frame + 1)};
    if (fork.frame == kDepth) return id;
    key = mix(mix(key, fork.frame), first[stack.slots[fork.frame]]);
  }
  return learn(first, key, fork);
}

HeapStackId Stacks::search(arch::ReturnSlot first) {
  const HeapStackId id = find(first);
  Stack* const found = id != 0 ? &at(id) : nullptr;
  if (last_ != nullptr) last_->next.store(found, std::memory_order_release);
  last_ = found;
  return id;
}

void Stacks::unwind(Stack& stack) {
  const auto visit = [](_Unwind_Context* context, void* argument) {
    Stack& found = *static_cast<Stack*>(argument);
    const arch::ReturnSlot slot =
        arch::slot_below(reinterpret_cast<const void*>(_Unwind_GetCFA(context)));
    if (slot <= found.first) return found.depth == 1 ? _URC_NO_REASON : _URC_END_OF_STACK;
    // Behind a signal's frame, return addresses are no longer in slots of this stack.
    int is_interrupted = 0;
    const std::uintptr_t address = _Unwind_GetIPInfo(context, &is_interrupted);
    const std::ptrdiff_t distance = slot - found.first;
    if (is_interrupted != 0 || address == 0 || distance > UINT32_MAX || *slot != address) {
      return _URC_END_OF_STACK;
    }
    found.slots[found.depth] = distance;
    found.addresses[found.depth] = address;
    return ++found.depth < kDepth ? _URC_NO_REASON : _URC_END_OF_STACK;
  };
  _Unwind_Backtrace(visit, &stack);
}

HeapStackId Stacks::learn(arch::ReturnSlot first, std::uint64_t key, Fork fork) {
  if (is_paused_ || count_.load(std::memory_order_relaxed) >= kIdMask) return 0;
  Stack stack{first, 1, {}, {*first}};
  unwind(stack);
  for (std::uint32_t frame = 1; frame <= fork.frame; ++frame) {
    Stack& known = at(fork.stack);
    if (stack.slots[frame] == known.slots[frame]) continue;
    // The frame before has no fixed size, as with alloca. What lies behind it cannot be foreseen.
    if (frame < known.depth) known.depth = frame;
    return fork.stack;
  }
  return add(stack, key);
}

HeapStackId Stacks::capture_caller(std::uintptr_t address) {
  const std::uint64_t key = mix(0, address);
  const HeapStackId id = follow(key);
  return id != 0 ? id : add({nullptr, 1, {}, {address}}, key);
}

HeapStackId Stacks::add(const Stack& stack, std::uint64_t key) {
  const std::uint64_t id = count_.fetch_add(1, std::memory_order_relaxed) + 1;
  Links* const links = links_.make();
  if (id > kIdMask || links == nullptr || batches_[id / kBatch].make() == nullptr) return 0;
  Stack& kept = at(id);
  kept.id = id;
  kept.first = stack.first;
  kept.depth = stack.depth.load();
  kept.slots = stack.slots;
  kept.addresses = stack.addresses;
  for (std::uint64_t place = key >> (64 - kLinkBits);; ++place) {
    std::uint64_t empty = 0;
    if ((*links)[place % links->size()].compare_exchange_strong(empty, (key & ~kIdMask) | id)) {
      return id;
    }
  }
}

std::span<const std::uintptr_t> Stacks::frames_of(HeapStackId id) const {
  if (id == 0) return {};
  return {at(id).addresses.data(), at(id).depth.load()};
}

}  // namespace cuguard::heap
