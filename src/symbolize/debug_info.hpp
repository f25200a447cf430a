// Functions and lines from DWARF, inlined calls included.
#pragma once

#include <elfutils/libdw.h>

#include <map>
#include <vector>

#include "symbolize/frame.hpp"

namespace cuguard::symbolize {

// libdw's own look-ups walk a whole unit for each address, and need a table that clang does not
// write. This indexes the units once, and each unit's functions when it is first asked about.
class DebugInfo {
 public:
  explicit DebugInfo(Dwarf* dwarf);

  // Innermost first. Empty if nothing is known. A frame's function may be empty.
  std::vector<Frame> frames_at(std::uint64_t address);

 private:
  struct Range {
    std::uint64_t end;
    Dwarf_Die die;
  };
  using Ranges = std::map<std::uint64_t, Range>;

  static void add_ranges(Dwarf_Die die, Ranges& ranges);
  static const Range* find(const Ranges& ranges, std::uint64_t address);
  static void index_functions(Dwarf_Die parent, Ranges& functions);
  void find_inlined(Dwarf_Die scope, std::uint64_t address, std::vector<Dwarf_Die>& chain);

  Ranges units_;
  std::map<const void*, Ranges> children_;  // By the DIE of a unit, function or inlined call.
};

}  // namespace cuguard::symbolize
