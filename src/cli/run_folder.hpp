// Where the processes of one launch keep their ledgers.
#pragma once

#include "cli/commands.hpp"

namespace cuguard::cli {

// Makes the folder for --save, and checks that it can be written. Throws Error.
void prepare_save_folder(const std::string& folder);

// Whether a launcher is still at work in a shared folder. One on another host is taken to be.
bool has_active_launcher(const std::string& folder);

class RunFolder {
 public:
  // `save` may be shared with other launchers, on other hosts too. If it is empty, the folder is
  // a private temporary one. Throws Error.
  explicit RunFolder(const std::string& save);
  RunFolder(const RunFolder&) = delete;
  RunFolder& operator=(const RunFolder&) = delete;
  ~RunFolder();

  // What the ledgers' paths start with, for the `run` option. Each `part` gives a new one.
  std::string start_part(std::string_view part);

  [[nodiscard]] Words ledgers(std::string_view part = "") const;

  // False if some process could not create its ledger.
  [[nodiscard]] bool is_intact() const;

  [[nodiscard]] const std::string& path() const { return folder_; }
  void keep() { is_kept_ = true; }

 private:
  std::string folder_;
  std::string name_;
  Words markers_;
  bool is_kept_;
};

}  // namespace cuguard::cli
