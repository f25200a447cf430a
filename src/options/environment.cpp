#include "options/environment.hpp"

#include <dlfcn.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <climits>

#include "elf/modules.hpp"
#include "os/console.hpp"
#include "text/error.hpp"

namespace cuguard {
namespace {

Environment* read_environment() {
  const elf::Module* self = elf::module_at(reinterpret_cast<std::uintptr_t>(&environment));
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

void* open_private_library(const std::string& soname) {
  const std::string own = environment().installation.private_library(soname);
  const bool has_own = access(own.c_str(), R_OK) == 0;
  void* library = dlopen((has_own ? own : soname).c_str(), RTLD_NOW | RTLD_LOCAL);
  dlerror();
  return library;
}

}  // namespace cuguard
