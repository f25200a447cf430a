#include "options/installation.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <array>
#include <climits>
#include <cstdlib>

#include "text/error.hpp"
#include "text/strings.hpp"

namespace cuguard {
namespace {

std::string parent_of(const std::string& path) { return path.substr(0, path.rfind('/')); }

void prepend(Variables& variables, const std::string& name, const std::string& entry) {
  std::string& list = variables[name];
  list = list.empty() ? entry : fmt::format("{}:{}", entry, list);
}

void preload(Variables& variables, const std::string& library) {
  if (access(library.c_str(), R_OK) != 0) {
    throw Error("cannot read {}: {}; reinstall cuguard", library, describe_errno());
  }
  if (library.find_first_of(":;") != std::string::npos) {
    throw Error("cannot preload {}: move cuguard to a path without ':' or ';'", library);
  }
  // The loader splits LD_PRELOAD at spaces, but not LD_LIBRARY_PATH.
  const bool has_space = contains(library, " ");
  if (has_space) prepend(variables, "LD_LIBRARY_PATH", parent_of(library));
  prepend(variables, "LD_PRELOAD", has_space ? std::string(file_name_of(library)) : library);
}

}  // namespace

Installation::Installation(const std::string& file) {
  std::array<char, PATH_MAX> resolved{};
  const bool found = realpath(file.c_str(), resolved.data()) != nullptr;
  root_ = parent_of(parent_of(found ? resolved.data() : file));
}

void Installation::add_preloads(Variables& variables, const Options& options) const {
  if (options.is_simulated()) preload(variables, simulator());
  if (options.knows_heap()) {
    preload(variables, private_library("heap/" + std::string(kHeapLibraryFile)));
  }
  preload(variables, library());
  prepend(variables, "ASAN_OPTIONS", kAsanOptions);
}

}  // namespace cuguard
