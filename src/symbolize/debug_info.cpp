#include "symbolize/debug_info.hpp"

#include <dwarf.h>

#include <filesystem>
#include <functional>

#include "text/signature.hpp"

namespace cuguard::symbolize {
namespace {

template <class Visit>
void for_each_child(Dwarf_Die& parent, Visit visit) {
  Dwarf_Die child;
  for (int more = dwarf_child(&parent, &child); more == 0; more = dwarf_siblingof(&child, &child)) {
    visit(child);
  }
}

std::string text_of(Dwarf_Die& die, unsigned name) {
  Dwarf_Attribute attribute;
  const char* text = dwarf_formstring(dwarf_attr_integrate(&die, name, &attribute));
  return text != nullptr ? text : "";
}

Dwarf_Word number_of(Dwarf_Die& die, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Word number = 0;
  dwarf_formudata(dwarf_attr(&die, name, &attribute), &number);
  return number;
}

std::string function_name(Dwarf_Die& die) {
  const std::string symbol = text_of(die, DW_AT_linkage_name);
  return symbol.empty() ? text_of(die, DW_AT_name) : parse_signature(demangle(symbol)).name;
}

std::string path_in(Dwarf_Die& unit, const char* file) {
  if (file == nullptr) return {};
  return (std::filesystem::path(text_of(unit, DW_AT_comp_dir)) / file).lexically_normal();
}

}  // namespace

DebugInfo::DebugInfo(Dwarf* dwarf) {
  Dwarf_CU* unit = nullptr;
  Dwarf_Die die;
  while (dwarf_get_units(dwarf, unit, &unit, nullptr, nullptr, &die, nullptr) == 0) {
    add_ranges(die, units_);
  }
}

void DebugInfo::add_ranges(Dwarf_Die die, Ranges& ranges) {
  Dwarf_Addr base = 0;
  Dwarf_Addr begin = 0;
  Dwarf_Addr end = 0;
  for (std::ptrdiff_t at = 0; (at = dwarf_ranges(&die, at, &base, &begin, &end)) > 0;) {
    // Linkers leave code that they dropped at address 0 or 1.
    if (begin > 1 && begin < end) ranges.emplace(begin, Range{end, die});
  }
}

const DebugInfo::Range* DebugInfo::find(const Ranges& ranges, std::uint64_t address) {
  const auto after = ranges.upper_bound(address);
  if (after == ranges.begin()) return nullptr;
  const Range& range = std::prev(after)->second;
  return address < range.end ? &range : nullptr;
}

// Functions also hide in namespaces, in classes, and in the lambdas of other functions.
void DebugInfo::index_functions(Dwarf_Die parent, Ranges& functions) {
  for_each_child(parent, [&](Dwarf_Die& child) {
    const int tag = dwarf_tag(&child);
    if (tag == DW_TAG_subprogram) add_ranges(child, functions);
    if (tag != DW_TAG_inlined_subroutine && dwarf_haschildren(&child) != 0) {
      index_functions(child, functions);
    }
  });
}

void DebugInfo::find_inlined(Dwarf_Die scope, std::uint64_t address,
                             std::vector<Dwarf_Die>& chain) {
  const auto [entry, is_new] = children_.try_emplace(scope.addr);
  if (is_new) {
    const std::function<void(Dwarf_Die&)> index = [&, &ranges = entry->second](Dwarf_Die& child) {
      if (dwarf_tag(&child) == DW_TAG_inlined_subroutine) add_ranges(child, ranges);
      if (dwarf_tag(&child) == DW_TAG_lexical_block) for_each_child(child, index);
    };
    for_each_child(scope, index);
  }
  if (const Range* inlined = find(entry->second, address)) {
    chain.push_back(inlined->die);
    find_inlined(inlined->die, address, chain);
  }
}

std::vector<Frame> DebugInfo::frames_at(std::uint64_t address) {
  const Range* range = find(units_, address);
  if (range == nullptr) return {};
  Dwarf_Die unit = range->die;
  Dwarf_Line* line = dwarf_getsrc_die(&unit, address);
  int number = 0;
  if (line == nullptr || dwarf_lineno(line, &number) != 0) return {};
  std::vector<Frame> frames(1);
  frames[0].file = path_in(unit, dwarf_linesrc(line, nullptr, nullptr));
  frames[0].line = number;

  // A skeleton has the ranges and the lines. The functions are in a file of their own.
  Dwarf_Die split{};
  std::uint8_t type = 0;
  dwarf_cu_info(unit.cu, nullptr, &type, nullptr, &split, nullptr, nullptr, nullptr);
  const auto [functions, is_new] = children_.try_emplace(unit.addr);
  if (is_new) {
    index_functions(type == DW_UT_skeleton && split.addr != nullptr ? split : unit,
                    functions->second);
  }
  const Range* function = find(functions->second, address);
  if (function == nullptr) return frames;
  std::vector<Dwarf_Die> chain{function->die};
  find_inlined(function->die, address, chain);

  Dwarf_Files* files = nullptr;
  std::size_t file_count = 0;
  dwarf_getsrcfiles(&unit, &files, &file_count);
  for (std::size_t depth = chain.size(); depth-- > 0;) {
    frames.back().function = function_name(chain[depth]);
    if (depth == 0) break;
    Frame& caller = frames.emplace_back();
    const Dwarf_Word file = number_of(chain[depth], DW_AT_call_file);
    caller.file =
        path_in(unit, file < file_count ? dwarf_filesrc(files, file, nullptr, nullptr) : nullptr);
    caller.line = number_of(chain[depth], DW_AT_call_line);
  }
  return frames;
}

}  // namespace cuguard::symbolize
