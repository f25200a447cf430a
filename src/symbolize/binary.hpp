// One executable or shared library on disk, with its symbols and debug information.
#pragma once

#include <elfutils/libdwfl.h>

#include <memory>
#include <optional>
#include <vector>

#include "symbolize/debug_info.hpp"

namespace cuguard::symbolize {

class Binary {
 public:
  // Null unless the file is there and is the build that `identity` names.
  static std::unique_ptr<Binary> open(const std::string& path, const std::string& identity);

  // The build id, or else the file's size and time.
  static std::string identity_of(const std::string& path);

  // The frames of the call that returns to `offset`, innermost first. There is at least one.
  std::vector<Frame> frames_at(std::uint64_t offset);

  // In the file itself, or in a separate debug file.
  [[nodiscard]] bool has_debug_info();

 private:
  struct Symbol {
    std::uint64_t begin;
    std::uint64_t end;
    const char* name;
  };

  const char* symbol_at(std::uint64_t address);

  std::unique_ptr<Dwfl, decltype(&dwfl_end)> session_{nullptr, dwfl_end};
  Dwfl_Module* module_ = nullptr;
  std::optional<std::vector<Symbol>> symbols_;
  std::optional<DebugInfo> debug_info_;
  Dwarf_Addr debug_bias_ = 0;
};

}  // namespace cuguard::symbolize
