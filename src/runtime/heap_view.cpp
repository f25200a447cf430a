#include "runtime/heap_view.hpp"

#include <dlfcn.h>

#include "elf/dynamic.hpp"
#include "model/vendor.hpp"
#include "os/address_sanitizer.hpp"
#include "os/loader.hpp"

namespace cuguard::runtime {

HostHeap* find_host_heap() {
  void* connector = real_dlsym(RTLD_DEFAULT, kHeapConnector);
  return connector != nullptr ? reinterpret_cast<HostHeap* (*)()>(connector)() : nullptr;
}

bool has_own_malloc() {
  // A program that takes malloc's address may have a stub for it, and no definition.
  const elf::Module* first = elf::module_at(first_definition("malloc"));
  return first != nullptr && file_name_of(first->path) != kHeapLibraryFile &&
         elf::Dynamic(*first).find("malloc") != nullptr;
}

bool HeapView::is_whole() const {
  return heap_ != nullptr && !heap_->has_missed_blocks() &&
         !binaries_.peek().has_way_around_hooks();
}

std::optional<track::HostBlock> HeapView::unfit_block(std::uint64_t address, std::uint64_t end) {
  if (has_address_sanitizer()) {
    const std::optional<SanitizedBlock> block = poisoned_block(address, end);
    if (!block || (block->freed.empty() && end <= block->address + block->size)) {
      return std::nullopt;
    }
    return track::HostBlock{block->address, block->size, !block->freed.empty(),
                            stacks_.add(block->allocated), stacks_.add(block->freed)};
  }
  if (heap_ == nullptr) return std::nullopt;
  std::optional<HeapBlock> block = heap_->block_at(address);
  if (block && end <= block->address + block->size) return std::nullopt;
  const bool is_freed = !block;
  if (is_freed) block = heap_->freed_block_at(address, end);
  if (!block || !is_whole()) return std::nullopt;
  return track::HostBlock{block->address, block->size, is_freed, stack_for(block->allocated),
                          is_freed ? stack_for(block->freed) : 0};
}

bool HeapView::trace(reach::Tracer& tracer, const reach::Caller& caller) {
  return reach::trace_from_roots(tracer, *heap_, *binaries_.lock(), caller);
}

void HeapView::describe(const reach::Path& path, Finding& leak) {
  const reach::Link& last = path.last;
  leak.with(Fact::root, static_cast<std::uint64_t>(path.root.kind))
      .with(Fact::keeper, static_cast<std::uint64_t>(last.kind))
      .with(Fact::keeper_size, last.extent.end - last.extent.begin);
  const bool is_on_host = last.kind == Keeper::heap_block || last.kind == Keeper::mapping;
  leak.with(Role::keeper, is_on_host ? stack_for(last.stack) : last.stack);
  const std::uint64_t place = path.root.extent.begin;
  if (const elf::Module* module =
          path.root.kind == Keeper::global ? elf::module_at(place) : nullptr) {
    leak.with(Fact::binary, file_name_of(module->path))
        .with(Fact::variable, binaries_->variable_at(*module, place));
  }
}

}  // namespace cuguard::runtime
