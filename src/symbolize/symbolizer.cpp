#include "symbolize/symbolizer.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <utility>

#include "model/vendor.hpp"
#include "os/files.hpp"
#include "symbolize/binary.hpp"
#include "text/strings.hpp"

namespace cuguard::symbolize {

bool is_system_module(std::string_view path) {
  constexpr auto kSystem = std::to_array<std::string_view>(
      {"libc.so", "libpthread.so", "libstdc++.so", "libc++.so", "libgcc_s.so", "ld-linux",
       "linux-vdso", "libcuguard.so", kHeapLibraryFile, "libjemalloc.so", "libtcmalloc",
       "libasan.so", "libffi", "libgomp"});
  const std::string_view file = file_name_of(path);
  return is_nvidia_module(path) ||
         std::any_of(kSystem.begin(), kSystem.end(),
                     [&](std::string_view name) { return file.starts_with(name); });
}

Symbolizer::Symbolizer() = default;
Symbolizer::~Symbolizer() = default;

std::string Symbolizer::source_line(const std::string& file, std::uint32_t line,
                                    std::uint64_t run_started) {
  constexpr std::size_t kLongestLine = 200;
  constexpr off_t kLargestSource = off_t{64} << 20;
  const auto [entry, is_new] = sources_.try_emplace(file);
  Source& source = entry->second;
  struct stat status {};
  if (is_new && stat(file.c_str(), &status) == 0 && S_ISREG(status.st_mode) &&
      status.st_size <= kLargestSource) {
    source.modified = time_of_change(status);
    const std::string text = read_file(file).value_or("");
    for (const std::string_view each : split(text, "\n")) {
      source.lines.emplace_back(trim(each).substr(0, kLongestLine));
    }
  }
  const bool is_as_it_was = source.modified <= run_started;
  return is_as_it_was && line != 0 && line <= source.lines.size() ? source.lines[line - 1] : "";
}

std::span<const Frame* const> Symbolizer::native(const std::string& path,
                                                 const std::string& identity, std::uint64_t offset,
                                                 std::uint64_t run_started) {
  Module& module = modules_[identity];
  const auto [entry, is_new] = module.frames.try_emplace(offset);
  if (!is_new) return entry->second;

  // The system's libraries are folded away, and their debug information is large.
  const bool is_wanted = !path.empty() && !is_system_module(path);
  if (is_wanted && !std::exchange(module.is_opened, true)) {
    module.binary = Binary::open(path, identity);
    opened_ += module.binary ? 1 : 0;
    if (!module.binary) changed_.insert(path);
  }
  for (Frame& frame : module.binary ? module.binary->frames_at(offset) : std::vector<Frame>(1)) {
    frame.module = path;
    frame.offset = frame.line == 0 ? offset : 0;
    frame.source = source_line(frame.file, frame.line, run_started);
    entry->second.push_back(intern(std::move(frame)));
  }
  return entry->second;
}

const Frame* Symbolizer::complete(Frame frame, std::uint64_t run_started, const Names& saved) {
  const auto source = saved.sources.find({frame.file, frame.line});
  frame.source = source != saved.sources.end() ? source->second
                                               : source_line(frame.file, frame.line, run_started);
  return intern(std::move(frame));
}

void Symbolizer::learn(const Names& saved) {
  for (const auto& [place, frames] : saved.native) {
    const auto [entry, is_new] = modules_[place.first].frames.try_emplace(place.second);
    for (std::size_t i = 0; is_new && i < frames.size(); ++i) {
      entry->second.push_back(intern(frames[i]));
    }
  }
}

}  // namespace cuguard::symbolize
