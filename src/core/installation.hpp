// Where the parts of a cuguard tree are, and how a program is started with them.
#pragma once

#include <string>

namespace cuguard {

class Installation {
 public:
  // `file` is bin/cuguard or lib/libcuguard.so, perhaps through links.
  explicit Installation(const std::string& file);

  [[nodiscard]] std::string launcher() const { return root_ + "/bin/cuguard"; }
  [[nodiscard]] std::string library() const { return root_ + "/lib/libcuguard.so"; }
  [[nodiscard]] std::string simulator() const {
    return root_ + "/lib/cuguard/sim/libcuguard_sim.so";
  }
  [[nodiscard]] std::string private_library(const std::string& name) const {
    return root_ + "/lib/cuguard/" + name;
  }

  // Changes this process's environment so that programs started from it are checked.
  // Throws Error if a library is missing.
  void preload_into_environment(bool simulate) const;

 private:
  std::string root_;
};

}  // namespace cuguard
