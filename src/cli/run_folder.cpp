#include "cli/run_folder.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <random>

#include <sys/stat.h>
#include "cli/ledgers.hpp"
#include "os/files.hpp"
#include "os/process.hpp"
#include "text/error.hpp"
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

// Root's programs may become any user. They can all write in this folder, which only those can find
// that are told its name.
std::string make_hidden_folder_in(const std::string& parent) {
  std::random_device random;
  std::string folder =
      fmt::format("{}/{:x}{:x}{:x}{:x}", parent, random(), random(), random(), random());
  if (mkdir(folder.c_str(), 0700) != 0 || chmod(folder.c_str(), 01777) != 0 ||
      chmod(parent.c_str(), 0711) != 0) {
    throw Error("cannot create a folder in {}: {}", parent, describe_errno());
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
    : name_(fmt::format("{}-{:x}x", replace_all(host_name(), "-", "_"), std::random_device()())),
      is_kept_(!save.empty()) {
  const bool is_root = geteuid() == 0;
  if (is_kept_) {
    prepare_save_folder(save);
    folder_ = fs::absolute(save);
    if (!is_root || access(temporary_folder().c_str(), W_OK | X_OK) != 0) return;
  }
  temporary_ = fs::absolute(make_temporary_folder());
  (is_kept_ ? spare_ : folder_) = is_root ? make_hidden_folder_in(temporary_) : temporary_;
}

RunFolder::~RunFolder() {
  std::error_code ignored;
  for (const std::string& marker : markers_) fs::remove(marker, ignored);
  if (!is_kept_ || !spare_.empty()) fs::remove_all(temporary_, ignored);
}

std::string RunFolder::mark(const std::string& folder, std::string_view part) {
  std::string prefix = fmt::format("{}/{}{}", folder, name_, part);
  const std::string& marker =
      markers_.emplace_back(fmt::format("{}{}", prefix, ledger::kIntactSuffix));
  write_private_file(marker, fmt::format("{} {}", getpid(), host_name()));
  if (!temporary_.empty() && folder.starts_with(temporary_)) chmod(marker.c_str(), 0666);
  if (part.empty()) mapped_markers_.emplace_back(marker);
  return prefix;
}

void RunFolder::start_part(std::string_view part, Options& options) {
  options.run = mark(folder_, part);
  if (!spare_.empty()) options.spare_run = mark(spare_, part);
}

void RunFolder::collect() {
  for (const std::string& path : spare_.empty() ? Words{} : ledgers_in(spare_, name_)) {
    write_private_file(fmt::format("{}/{}", folder_, file_name_of(path)), read_required_file(path));
    fs::remove(path);
  }
}

Words RunFolder::ledgers(std::string_view part) const {
  Words all;
  for (const std::string& folder : {folder_, spare_}) {
    std::error_code ignored;
    if (!fs::exists(folder, ignored)) continue;
    const Words found = ledgers_in(folder, fmt::format("{}{}", name_, part));
    all.insert(all.end(), found.begin(), found.end());
  }
  return all;
}

bool RunFolder::is_intact() const {
  return std::all_of(markers_.begin(), markers_.end(), [](const std::string& marker) {
    return !read_file(marker).value_or("").empty();
  });
}

}  // namespace cuguard::cli
