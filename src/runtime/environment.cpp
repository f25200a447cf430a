#include "runtime/environment.hpp"

#include <dlfcn.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <chrono>
#include <climits>

#include "core/error.hpp"
#include "core/files.hpp"
#include "stack/modules.hpp"

namespace cuguard::runtime {
namespace {

Environment* read_environment() {
  const stack::Module* self = stack::module_at(reinterpret_cast<std::uintptr_t>(&environment));
  std::array<char, PATH_MAX> folder{};
  const char* text = std::getenv(kOptionsVariable);
  const std::chrono::nanoseconds now = std::chrono::system_clock::now().time_since_epoch();
  try {
    return new Environment{options_from_environment(),
                           Installation(self->path),
                           getcwd(folder.data(), folder.size()) != nullptr ? folder.data() : "/",
                           text != nullptr ? text : "",
                           getpid(),
                           static_cast<std::uint64_t>(now.count())};
  } catch (const Error& error) {
    stop(error.what());
  }
}

}  // namespace

const Environment& environment() {
  static const Environment* instance = read_environment();
  return *instance;
}

void say(std::string_view text) { write_all(STDERR_FILENO, concat("cuguard: ", text, "\n")); }

void stop(std::string_view cause) {
  say(cause);
  _exit(kUsageStatus);
}

void* open_private_library(const std::string& soname) {
  const std::string own = environment().installation.private_library(soname);
  const bool has_own = access(own.c_str(), R_OK) == 0;
  void* library = dlopen((has_own ? own : soname).c_str(), RTLD_NOW | RTLD_LOCAL);
  dlerror();
  return library;
}

void* address_of_real_dlsym() {
  // No guarded static: sanitizers call dlsym before anything else works.
  static constinit std::atomic<void*> real = nullptr;
  if (real.load(std::memory_order_relaxed) == nullptr) {
    real = dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.2.5");
  }
  return real.load(std::memory_order_relaxed);
}

void* real_dlsym(void* handle, const char* name) {
  void* symbol =
      reinterpret_cast<void* (*)(void*, const char*)>(address_of_real_dlsym())(handle, name);
  // The program must not find our failure in dlerror.
  if (symbol == nullptr) dlerror();
  return symbol;
}

}  // namespace cuguard::runtime
