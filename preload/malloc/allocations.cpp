// The C library's allocation functions.

#include <elf.h>
#include <gnu/libc-version.h>
#include <sys/auxv.h>

#include "malloc/state.hpp"
#include "os/leak_sanitizer.hpp"
#include "text/bytes.hpp"

// Null unless the program has ThreadSanitizer.
[[gnu::weak, gnu::visibility("default")]] void start_thread_sanitizer() asm("__tsan_init");

namespace cuguard::preload {
namespace {

template <class Result, class... Arguments>
Result fail(Arguments... /*unused*/) {
  if constexpr (std::is_same_v<Result, int>) return ENOMEM;
  return Result();
}

constexpr Allocator kFailing{fail, fail, fail, fail, fail, fail, fail, fail, fail, fail};

[[gnu::always_inline]] inline void* note(void* memory, std::size_t size, arch::ReturnSlot caller) {
  host_heap.allocated(memory, size, 0, caller);
  return memory;
}

void excuse_loader(Allocator& sanitizer) {
  const std::uintptr_t base = getauxval(AT_BASE);
  if (base == 0) return;
  const auto& header = *reinterpret_cast<const Elf64_Ehdr*>(base);
  for (const Elf64_Phdr& segment :
       std::span(reinterpret_cast<const Elf64_Phdr*>(base + header.e_phoff), header.e_phnum)) {
    if (segment.p_type != PT_LOAD || (segment.p_flags & PF_X) == 0) continue;
    sanitizer.excused_code = base + segment.p_vaddr;
    sanitizer.excused_size = segment.p_memsz;
  }
}

[[gnu::constructor]] void start_unwinding() {
  allocator();
  host_heap.stacks.pause(false);
}

}  // namespace

bool are_neighbours(const void* first, const void* second) {
  Dl_info one{};
  Dl_info other{};
  return dladdr(first, &one) != 0 && dladdr(second, &other) != 0 &&
         one.dli_fbase == other.dli_fbase;
}

// All at once: the loader frees its last error message when it is next used, so a look-up from
// inside that free would free the message twice.
const Allocator& find_allocator() {
  static constinit thread_local bool is_under_way = false;
  static constinit Allocator found{};
  if (std::exchange(is_under_way, true)) return kFailing;
  const int saved_errno = errno;
  const auto find = []<class Function>(Function*& function, const char* name) {
    function = reinterpret_cast<Function*>(real_dlsym(RTLD_NEXT, name));
  };
  find(found.malloc, "malloc");
  find(found.calloc, "calloc");
  find(found.realloc, "realloc");
  find(found.free, "free");
  find(found.memalign, "memalign");
  find(found.aligned_alloc, "aligned_alloc");
  find(found.posix_memalign, "posix_memalign");
  find(found.valloc, "valloc");
  find(found.pvalloc, "pvalloc");
  find(found.malloc_usable_size, "malloc_usable_size");
  found.first_break = reinterpret_cast<std::uintptr_t>(sbrk(0));
  if (are_neighbours(reinterpret_cast<void*>(found.malloc),
                     reinterpret_cast<void*>(gnu_get_libc_version))) {
    host_heap.blocks.expect_spacing();
  }
  // It allocates while it starts, when the unwinder must not yet call its pthread_once.
  host_heap.stacks.pause(start_thread_sanitizer != nullptr);
  if (has_leak_sanitizer()) excuse_loader(found);
  errno = saved_errno;
  found_allocator = &found;
  return found;
}

CUGUARD_PUBLIC void* malloc(std::size_t size) noexcept {
  const Allocator& real = allocator();
  if (real.must_see(CUGUARD_RETURN_SLOT)) return real.malloc(size);
  return note(real.malloc(size), size, CUGUARD_RETURN_SLOT);
}

CUGUARD_PUBLIC void* calloc(std::size_t count, std::size_t size) noexcept {
  if (allocator().must_see(CUGUARD_RETURN_SLOT)) return allocator().calloc(count, size);
  void* memory = allocator().calloc(count, size);
  host_heap.allocated(memory, count * size, count * size, CUGUARD_RETURN_SLOT);
  return memory;
}

CUGUARD_PUBLIC void* realloc(void* memory, std::size_t size) noexcept {
  if (allocator().must_see(CUGUARD_RETURN_SLOT)) return allocator().realloc(memory, size);
  if (memory == nullptr) return note(allocator().realloc(memory, size), size, CUGUARD_RETURN_SLOT);
  wait_until_frees_may_go();
  is_moving_block.store(true, std::memory_order_relaxed);
  const HeapBlock old = host_heap.freed(memory, CUGUARD_RETURN_SLOT);
  void* moved = allocator().realloc(memory, size);
  if (moved == nullptr && size != 0 && old.address != 0) host_heap.restore(old);
  host_heap.allocated(moved, size, size, CUGUARD_RETURN_SLOT);
  is_moving_block.store(false, std::memory_order_release);
  return moved;
}

CUGUARD_PUBLIC void* reallocarray(void* memory, std::size_t count, std::size_t size) noexcept {
  if (!__builtin_mul_overflow(count, size, &size)) return realloc(memory, size);
  errno = ENOMEM;
  return nullptr;
}

CUGUARD_PUBLIC void free(void* memory) noexcept {
  wait_until_frees_may_go();
  if (memory != nullptr && memory != being_deleted) host_heap.freed(memory, CUGUARD_RETURN_SLOT);
  allocator().free(memory);
}

CUGUARD_PUBLIC void* memalign(std::size_t alignment, std::size_t size) noexcept {
  return note(allocator().memalign(alignment, size), size, CUGUARD_RETURN_SLOT);
}

CUGUARD_PUBLIC void* aligned_alloc(std::size_t alignment, std::size_t size) noexcept {
  return note(allocator().aligned_alloc(alignment, size), size, CUGUARD_RETURN_SLOT);
}

CUGUARD_PUBLIC int posix_memalign(void** result, std::size_t alignment, std::size_t size) noexcept {
  const int error = allocator().posix_memalign(result, alignment, size);
  if (error == 0) note(*result, size, CUGUARD_RETURN_SLOT);
  return error;
}

CUGUARD_PUBLIC void* valloc(std::size_t size) noexcept {
  return note(allocator().valloc(size), size, CUGUARD_RETURN_SLOT);
}

CUGUARD_PUBLIC void* pvalloc(std::size_t size) noexcept {
  return note(allocator().pvalloc(size), cuguard::round_up(size, getpagesize()),
              CUGUARD_RETURN_SLOT);
}

// A program that asks may use it all.
CUGUARD_PUBLIC std::size_t malloc_usable_size(void* memory) noexcept {
  const std::size_t size = allocator().malloc_usable_size(memory);
  host_heap.blocks.grow(reinterpret_cast<std::uintptr_t>(memory), size);
  return size;
}

}  // namespace cuguard::preload
