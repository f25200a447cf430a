// operator new and delete. The C++ library's call malloc and free, and need nothing from us; but
// jemalloc, tcmalloc and the sanitizers have their own.

#include "malloc/state.hpp"

namespace cuguard::preload {
namespace {

using Size = std::size_t;
using Tag = const void*;  // std::nothrow_t, by reference.

// Whether the allocator has the operators. It has them all or none, but for old releases, whose
// aligned ones come from the C++ library.
template <class Type>
class Operator {
 public:
  constexpr explicit Operator(const char* symbol) : symbol_(symbol), next_(symbol) {}

  // Null in a program that is written in C, and has loaded a C++ library privately.
  Type* get() { return next_.get(); }

  bool is_allocators() {
    if (owner_.load(std::memory_order_relaxed) == Owner::unknown) {
      owner_ = are_neighbours(reinterpret_cast<void*>(get()),
                              reinterpret_cast<void*>(allocator().malloc))
                   ? Owner::allocator
                   : Owner::other;
    }
    return owner_.load(std::memory_order_relaxed) == Owner::allocator;
  }

  // That of the private library, which knows the new-handler and can throw.
  [[nodiscard]] Type* private_one() const {
    void* library = dlopen("libstdc++.so.6", RTLD_LAZY | RTLD_NOLOAD);
    if (library == nullptr) library = dlopen("libc++.so.1", RTLD_LAZY | RTLD_NOLOAD);
    return library != nullptr ? reinterpret_cast<Type*>(real_dlsym(library, symbol_)) : nullptr;
  }

 private:
  enum class Owner : char { unknown, allocator, other };

  const char* symbol_;
  next::Next<Type> next_;
  std::atomic<Owner> owner_ = Owner::unknown;
};

void* allocate_plainly(Size size, Tag /*nothrow*/ = nullptr) { return malloc(size + (size == 0)); }

void* allocate_plainly(Size size, Size alignment, Tag /*nothrow*/ = nullptr) {
  return memalign(alignment, size + (size == 0));
}

template <class... Rest>
[[gnu::always_inline]] inline void* make(Operator<void*(Size, Rest...)>& real,
                                         arch::ReturnSlot caller, Size size, Rest... rest) {
  auto* function = real.get();
  if (function == nullptr) {
    void* memory = allocate_plainly(size, rest...);
    function = memory == nullptr ? real.private_one() : nullptr;
    return function != nullptr ? function(size, rest...) : memory;
  }
  if (!real.is_allocators()) return function(size, rest...);
  void* memory = function(size, rest...);
  host_heap.allocated(memory, size, 0, caller);
  return memory;
}

template <class... Rest>
[[gnu::always_inline]] inline void destroy(Operator<void(void*, Rest...)>& real,
                                           arch::ReturnSlot caller, void* memory, Rest... rest) {
  auto* const function = real.get();
  if (function == nullptr) return free(memory);
  if (memory == nullptr || !real.is_allocators()) return function(memory, rest...);
  wait_until_frees_may_go();
  host_heap.freed(memory, caller);
  being_deleted = memory;
  function(memory, rest...);
  being_deleted = nullptr;
}

}  // namespace

#define CUGUARD_OPERATOR(Result, symbol, act, parameters, ...)  \
  CUGUARD_PUBLIC Result symbol parameters {                     \
    static constinit Operator<Result parameters> real(#symbol); \
    return act(real, CUGUARD_RETURN_SLOT, __VA_ARGS__);         \
  }

// Each has a form for one object, and one for arrays.
#define CUGUARD_NEW(suffix, ...)                           \
  CUGUARD_OPERATOR(void*, _Znw##suffix, make, __VA_ARGS__) \
  CUGUARD_OPERATOR(void*, _Zna##suffix, make, __VA_ARGS__)
#define CUGUARD_DELETE(suffix, ...)                          \
  CUGUARD_OPERATOR(void, _Zdl##suffix, destroy, __VA_ARGS__) \
  CUGUARD_OPERATOR(void, _Zda##suffix, destroy, __VA_ARGS__)

// clang-format off
CUGUARD_NEW(m,                                   (Size size), size)
CUGUARD_NEW(mRKSt9nothrow_t,                     (Size size, Tag tag), size, tag)
CUGUARD_NEW(mSt11align_val_t,                    (Size size, Size alignment), size, alignment)
CUGUARD_NEW(mSt11align_val_tRKSt9nothrow_t,      (Size size, Size alignment, Tag tag), size, alignment, tag)
CUGUARD_DELETE(Pv,                               (void* memory), memory)
CUGUARD_DELETE(Pvm,                              (void* memory, Size size), memory, size)
CUGUARD_DELETE(PvRKSt9nothrow_t,                 (void* memory, Tag tag), memory, tag)
CUGUARD_DELETE(PvSt11align_val_t,                (void* memory, Size alignment), memory, alignment)
CUGUARD_DELETE(PvmSt11align_val_t,               (void* memory, Size size, Size alignment), memory, size, alignment)
CUGUARD_DELETE(PvSt11align_val_tRKSt9nothrow_t,  (void* memory, Size alignment, Tag tag), memory, alignment, tag)
// clang-format on

}  // namespace cuguard::preload
