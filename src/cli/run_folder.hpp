// Where the processes of one launch keep their ledgers.
#pragma once

#include <list>
#include "cli/commands.hpp"
#include "os/mapped_file.hpp"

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

  // Sets what the paths of the ledgers start with. Each `part` gives a new start.
  void start_part(std::string_view part, Options& options);
  // Takes in the ledgers of processes that could not write in the folder. Throws Error.
  void collect();

  [[nodiscard]] Words ledgers(std::string_view part = "") const;

  // False if some process could not create its ledger.
  [[nodiscard]] bool is_intact() const;

  [[nodiscard]] const std::string& path() const { return folder_; }
  void keep() { is_kept_ = true; }

 private:
  std::string mark(const std::string& folder, std::string_view part);

  std::string temporary_;  // What is removed at the end.
  std::string folder_;
  std::string spare_;  // For other users' processes, beside the folder of --save.
  std::string name_;
  Words markers_;
  std::list<MappedFile> mapped_markers_;  // By which the launcher's id leads to its run.
  bool is_kept_;
};

}  // namespace cuguard::cli
