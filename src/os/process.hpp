// Facts about processes on this machine.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace cuguard {

struct ProcessStatus {
  int parent = 0;
  std::uint64_t start_ticks = 0;  // Tells a process from a later one with the same id.
};

// Nothing for a process that has ended, even if it has not been waited for.
std::optional<ProcessStatus> status_of_process(int pid);

struct MappedRange {
  std::uint64_t begin = 0;
  std::uint64_t end = 0;
  bool is_readable = false;
  bool is_first_stack = false;
  std::string_view file;  // Empty if there is none. Valid during the visit.
};

// In the order of their addresses. `process` is a folder of /proc: an id, "self" or "thread-self".
void for_each_mapping(std::string_view process,
                      const std::function<void(const MappedRange&)>& visit);

// The file that the kernel started, which may be the loader.
std::string own_program_path();
// The file that is mapped at an address of this process. Slow.
std::string file_mapped_at(std::uintptr_t address);
// All the files that a process has mapped.
std::vector<std::string> files_mapped_by(int pid);
std::vector<std::string> own_arguments();
std::string host_name();

// This process's rank in a job started by torchrun, mpirun or srun; otherwise -1.
int rank_in_job();

// TMPDIR, or /tmp.
std::string temporary_folder();

// An environment. Not getenv and setenv: a program may have its own, as bash does.
using Variables = std::map<std::string, std::string>;
Variables own_variables();
std::vector<std::string> to_assignments(const Variables& variables);

// A null-terminated list for exec and spawn, valid as long as `words` is.
std::vector<char*> to_argv(const std::vector<std::string>& words);

}  // namespace cuguard
