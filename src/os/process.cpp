#include "os/process.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <array>
#include <climits>
#include <cstdlib>

#include <charconv>
#include "os/files.hpp"
#include "text/strings.hpp"

namespace cuguard {

std::optional<ProcessStatus> status_of_process(int pid) {
  const std::string stat = read_file(fmt::format("/proc/{}/stat", pid)).value_or("");
  const std::size_t name_end = stat.rfind(") ");
  if (name_end == std::string::npos) return std::nullopt;
  // See proc(5). The state is field 3.
  const auto fields = split(std::string_view(stat).substr(name_end + 2), " ");
  constexpr std::size_t kState = 0, kParent = 1, kThreads = 17, kStart = 19;
  if (fields.size() <= kStart) return std::nullopt;
  const bool zombie = fields[kState] == "Z" || fields[kState] == "X";
  if (zombie && parse_number(fields[kThreads]).value_or(0) <= 1) return std::nullopt;
  return ProcessStatus{static_cast<int>(parse_number(fields[kParent]).value_or(0)),
                       parse_number(fields[kStart]).value_or(0)};
}

void for_each_mapping(std::string_view process,
                      const std::function<void(const MappedRange&)>& visit) {
  const std::string maps = read_file(fmt::format("/proc/{}/maps", process)).value_or("");
  for (const std::string_view line : split(maps, "\n")) {
    const std::size_t dash = line.find('-');
    const std::size_t space = line.find(' ');
    if (space == std::string_view::npos) continue;
    MappedRange range;
    std::from_chars(line.data(), line.data() + dash, range.begin, 16);
    std::from_chars(line.data() + dash + 1, line.data() + space, range.end, 16);
    range.is_readable = line[space + 1] == 'r';
    range.is_first_stack = line.ends_with(" [stack]");
    range.file = line.substr(std::min(line.find('/'), line.size()));
    visit(range);
  }
}

std::string own_program_path() {
  std::array<char, PATH_MAX> path{};
  return readlink("/proc/self/exe", path.data(), PATH_MAX - 1) > 0 ? path.data() : "";
}

std::string file_mapped_at(std::uintptr_t address) {
  std::string file;
  for_each_mapping("self", [&](const MappedRange& range) {
    if (range.begin <= address && address < range.end) file = range.file;
  });
  return file;
}

std::vector<std::string> files_mapped_by(int pid) {
  std::vector<std::string> files;
  for_each_mapping(std::to_string(pid), [&](const MappedRange& range) {
    if (!range.file.empty()) files.emplace_back(range.file);
  });
  return files;
}

std::vector<std::string> own_arguments() {
  std::string line = read_file("/proc/self/cmdline").value_or("");
  if (line.ends_with('\0')) line.pop_back();
  const auto words = split(line, std::string_view("\0", 1));
  return {words.begin(), words.end()};
}

std::string host_name() {
  std::array<char, HOST_NAME_MAX + 1> name{};
  gethostname(name.data(), HOST_NAME_MAX);
  return name.data();
}

int rank_in_job() {
  // Innermost launcher first: torchrun and mpirun are often started by srun.
  for (const char* name :
       {"RANK", "OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK", "SLURM_PROCID"}) {
    const char* value = std::getenv(name);
    const auto rank = parse_number(value == nullptr ? "" : value);
    if (rank && *rank <= INT_MAX) return static_cast<int>(*rank);
  }
  return -1;
}

std::string temporary_folder() {
  const char* folder = std::getenv("TMPDIR");
  return folder != nullptr && *folder != '\0' ? folder : "/tmp";
}

Variables own_variables() {
  Variables variables;
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    const std::size_t equals = text.find('=');
    if (equals != std::string_view::npos) {
      variables.emplace(text.substr(0, equals), text.substr(equals + 1));
    }
  }
  return variables;
}

std::vector<std::string> to_assignments(const Variables& variables) {
  std::vector<std::string> assignments;
  assignments.reserve(variables.size());
  for (const auto& [name, value] : variables) {
    assignments.push_back(fmt::format("{}={}", name, value));
  }
  return assignments;
}

std::vector<char*> to_argv(const std::vector<std::string>& words) {
  std::vector<char*> argv;
  argv.reserve(words.size() + 1);
  for (const std::string& word : words) argv.push_back(const_cast<char*>(word.c_str()));
  argv.push_back(nullptr);
  return argv;
}

}  // namespace cuguard
