#include "cli/run_folder.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <random>

#include "cli/ledgers.hpp"
#include "os/files.hpp"
#include "os/process.hpp"
#include "text/error.hpp"
#include "text/quantities.hpp"
#include "text/strings.hpp"

namespace cuguard::cli {
namespace {

namespace fs = std::filesystem;

std::string make_temporary_folder() {
  std::string folder = temporary_folder() + "/cuguard-XXXXXX";
  if (mkdtemp(folder.data()) == nullptr) {
    throw Error("cannot create a folder in {}: {}; set TMPDIR, or use --save", temporary_folder(),
                describe_errno());
  }
  return folder;
}

}  // namespace

void prepare_save_folder(const std::string& folder) {
  std::error_code error;
  // Another rank may create it at the same moment.
  fs::create_directories(folder, error);
  std::error_code ignored;
  if (!fs::is_directory(folder, ignored)) {
    throw Error("cannot create the folder {}: {}", folder, error.message());
  }
  if (access(folder.c_str(), W_OK | X_OK) != 0) {
    throw Error("cannot write in {}: {}", folder, describe_errno());
  }
}

bool has_active_launcher(const std::string& folder) {
  std::error_code ignored;
  return std::any_of(
      fs::directory_iterator(folder, ignored), {}, [](const fs::directory_entry& entry) {
        if (entry.path().extension() != ledger::kIntactSuffix) return false;
        const std::string text = read_file(entry.path()).value_or("");
        const auto owner = split(text, " ");
        return owner.size() == 2 &&
               (owner[1] != host_name() ||
                status_of_process(static_cast<int>(parse_number(owner[0]).value_or(0))));
      });
}

RunFolder::RunFolder(const std::string& save)
    : name_(fmt::format("{}-{}x", replace_all(host_name(), "-", "_"),
                        format_address(std::random_device()()).substr(2))),
      is_kept_(!save.empty()) {
  if (is_kept_) prepare_save_folder(save);
  folder_ = fs::absolute(is_kept_ ? save : make_temporary_folder());
}

RunFolder::~RunFolder() {
  std::error_code ignored;
  for (const std::string& marker : markers_) fs::remove(marker, ignored);
  if (!is_kept_) fs::remove_all(folder_, ignored);
}

std::string RunFolder::start_part(std::string_view part) {
  std::string prefix = fmt::format("{}/{}{}", folder_, name_, part);
  write_private_file(markers_.emplace_back(fmt::format("{}{}", prefix, ledger::kIntactSuffix)),
                     fmt::format("{} {}", getpid(), host_name()));
  return prefix;
}

Words RunFolder::ledgers(std::string_view part) const {
  std::error_code ignored;
  return fs::exists(folder_, ignored) ? ledgers_in(folder_, fmt::format("{}{}", name_, part))
                                      : Words{};
}

bool RunFolder::is_intact() const {
  return std::all_of(markers_.begin(), markers_.end(),
                     [](const std::string& marker) { return access(marker.c_str(), F_OK) == 0; });
}

}  // namespace cuguard::cli
