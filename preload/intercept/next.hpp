// The functions that our hooks on the C and C++ libraries pass calls on to.
#pragma once

#include <dlfcn.h>

#include <atomic>
#include <csignal>
#include <utility>

#include <sys/types.h>
#include "os/loader.hpp"

// Stands before such a hook.
#define CUGUARD_PUBLIC extern "C" [[gnu::visibility("default")]]

namespace cuguard::preload::next {

// The definition that follows ours. Its first use can come before anything has looked it up.
template <class Type>
class Next {
 public:
  constexpr explicit Next(const char* symbol) : symbol_(symbol) {}

  // Null while the look-up itself, which may free, is under way; or if there is no other.
  Type* get() {
    void* function = function_.load(std::memory_order_relaxed);
    return reinterpret_cast<Type*>(function != nullptr || is_missing_ ? function : look_up());
  }

 private:
  [[gnu::noinline]] void* look_up() noexcept {
    static constinit thread_local const Next* under_way = nullptr;
    if (under_way == this) return nullptr;
    const Next* outer = std::exchange(under_way, this);
    void* function = real_dlsym(RTLD_NEXT, symbol_);
    under_way = outer;
    function_ = function;
    is_missing_ = function == nullptr;
    return function;
  }

  const char* symbol_;
  std::atomic<void*> function_ = nullptr;
  std::atomic<bool> is_missing_ = false;
};

inline constinit Next<void(void*) noexcept> free("free");
inline constinit Next<void*(void*, std::size_t) noexcept> realloc("realloc");
inline constinit Next<int(void*, std::size_t) noexcept> munmap("munmap");
inline constinit Next<sighandler_t(int, sighandler_t) noexcept> signal("signal");
inline constinit Next<int(uid_t) noexcept> setuid("setuid");
inline constinit Next<int(uid_t) noexcept> seteuid("seteuid");
inline constinit Next<int(uid_t, uid_t) noexcept> setreuid("setreuid");
inline constinit Next<int(uid_t, uid_t, uid_t) noexcept> setresuid("setresuid");
inline constinit Next<void(void*) noexcept> delete_one("_ZdlPv");
inline constinit Next<void(void*) noexcept> delete_array("_ZdaPv");
inline constinit Next<void(void*, std::size_t) noexcept> sized_delete_one("_ZdlPvm");
inline constinit Next<void(void*, std::size_t) noexcept> sized_delete_array("_ZdaPvm");

// They must be looked up before any dlsym fails: the loader frees its last error message when it is
// next used, and a first look-up from inside that free would free the message twice.
inline void find_all() {
  [](auto&... each) { (each.get(), ...); }(free, realloc, munmap, signal, setuid, seteuid, setreuid,
                                           setresuid, delete_one, delete_array, sized_delete_one,
                                           sized_delete_array);
}

}  // namespace cuguard::preload::next
