// Where the parts of a cuguard tree are, and how a program is started with them.
#pragma once

#include <string>

#include "model/vendor.hpp"
#include "options/options.hpp"
#include "os/process.hpp"

namespace cuguard {

// AddressSanitizer wants to be loaded first, so that it serves malloc. It still does: cuguard
// only passes free on. And CUDA needs the address range that ASan would protect.
inline constexpr const char* kAsanOptions = "verify_asan_link_order=0:protect_shadow_gap=0";

class Installation {
 public:
  // `file` is bin/cuguard or lib/libcuguard.so, perhaps through links.
  explicit Installation(const std::string& file);

  [[nodiscard]] std::string launcher() const { return root_ + "/bin/cuguard"; }
  [[nodiscard]] std::string library() const { return root_ + "/lib/libcuguard.so"; }
  [[nodiscard]] std::string simulator() const {
    return private_library("sim/" + std::string(kSimulatorFile));
  }
  [[nodiscard]] std::string private_library(const std::string& name) const {
    return root_ + "/lib/cuguard/" + name;
  }

  // Changes an environment so that a program started with it is checked. Throws Error.
  void add_preloads(Variables& variables, const Options& options) const;

 private:
  std::string root_;
};

}  // namespace cuguard
