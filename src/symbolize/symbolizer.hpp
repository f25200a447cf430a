// Names the frames of any number of ledgers, opening each binary and source file once.
#pragma once

#include <memory>
#include <set>
#include <span>
#include <unordered_map>
#include <vector>

#include "symbolize/names.hpp"

namespace cuguard::symbolize {

class Binary;

class Symbolizer {
 public:
  Symbolizer();
  Symbolizer(const Symbolizer&) = delete;
  Symbolizer& operator=(const Symbolizer&) = delete;
  ~Symbolizer();

  // Frames are interned: equal frames have equal addresses, for as long as the symbolizer lives.
  // `run_started` (nanoseconds since 1970) tells source files that have been edited since.
  std::span<const Frame* const> native(const std::string& path, const std::string& identity,
                                       std::uint64_t offset, std::uint64_t run_started);
  // For one that lacks only its source.
  const Frame* complete(Frame frame, std::uint64_t run_started, const Names& saved);

  void learn(const Names& saved);

  // Binaries that were asked about and are no longer the build that ran.
  [[nodiscard]] const std::set<std::string>& changed_binaries() const { return changed_; }
  [[nodiscard]] std::size_t binaries_opened() const { return opened_; }

 private:
  struct Module {
    bool is_opened = false;
    std::unique_ptr<Binary> binary;
    std::unordered_map<std::uint64_t, std::vector<const Frame*>> frames;
  };
  struct Source {
    std::uint64_t modified = 0;
    std::vector<std::string> lines;
  };

  const Frame* intern(Frame frame) { return &*frames_.insert(std::move(frame)).first; }
  std::string source_line(const std::string& file, std::uint32_t line, std::uint64_t run_started);

  std::set<Frame> frames_;
  std::unordered_map<std::string, Module> modules_;  // By identity.
  std::unordered_map<std::string, Source> sources_;
  std::set<std::string> changed_;
  std::size_t opened_ = 0;
};

// Whether nobody needs to see inside this library: CUDA's own, or the system's.
bool is_system_module(std::string_view path);

}  // namespace cuguard::symbolize
