#include "symbolize/binary.hpp"

#include <fcntl.h>

#include <algorithm>
#include <cstdlib>

#include "elf/elf_file.hpp"
#include "os/mapped_file.hpp"
#include "symbolize/compression.hpp"
#include "text/signature.hpp"

namespace cuguard::symbolize {

std::string Binary::identity_of(const std::string& path) {
  const MappedFile file(path);
  const std::string id = build_id_in(ElfView(file.bytes()).section(".note.gnu.build-id"));
  return id.empty() ? file_stamp(path) : id;
}

std::unique_ptr<Binary> Binary::open(const std::string& path, const std::string& identity) {
  if (identity_of(path) != identity) return nullptr;
  // A report must not wait for the network.
  // NOLINTNEXTLINE(concurrency-mt-unsafe): the launcher has one thread.
  unsetenv("DEBUGINFOD_URLS");
  constexpr auto kFindDebugFile = [](auto... arguments) {
    return with_zstd_expanded(dwfl_standard_find_debuginfo(arguments...));
  };
  static const Dwfl_Callbacks kCallbacks{dwfl_build_id_find_elf, kFindDebugFile,
                                         dwfl_offline_section_address, nullptr};
  auto binary = std::make_unique<Binary>();
  binary->session_.reset(dwfl_begin(&kCallbacks));
  binary->module_ =
      dwfl_report_elf(binary->session_.get(), path.c_str(), path.c_str(),
                      with_zstd_expanded(::open(path.c_str(), O_RDONLY | O_CLOEXEC)), 0, true);
  dwfl_report_end(binary->session_.get(), nullptr, nullptr);
  return binary->module_ != nullptr ? std::move(binary) : nullptr;
}

// libdw's own look-up reads the whole table for each address.
const char* Binary::symbol_at(std::uint64_t address) {
  if (!symbols_) {
    symbols_.emplace();
    for (int i = 0, count = dwfl_module_getsymtab(module_); i < count; ++i) {
      GElf_Sym symbol;
      GElf_Addr begin = 0;
      const char* name =
          dwfl_module_getsym_info(module_, i, &symbol, &begin, nullptr, nullptr, nullptr);
      if (name != nullptr && GELF_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_size != 0) {
        symbols_->push_back({begin, begin + symbol.st_size, name});
      }
    }
    std::stable_sort(symbols_->begin(), symbols_->end(),
                     [](const Symbol& a, const Symbol& b) { return a.begin < b.begin; });
  }
  const auto after =
      std::partition_point(symbols_->begin(), symbols_->end(),
                           [&](const Symbol& symbol) { return symbol.begin <= address; });
  return after != symbols_->begin() && address < std::prev(after)->end ? std::prev(after)->name
                                                                       : nullptr;
}

bool Binary::has_debug_info() {
  if (debug_info_) return true;
  if (Dwarf* dwarf = dwfl_module_getdwarf(module_, &debug_bias_)) debug_info_.emplace(dwarf);
  return debug_info_.has_value();
}

std::vector<Frame> Binary::frames_at(std::uint64_t offset) {
  // The return address itself may belong to the next line.
  const std::uint64_t call = offset - 1;
  std::vector<Frame> frames;
  if (has_debug_info()) frames = debug_info_->frames_at(call - debug_bias_);
  if (frames.empty()) frames.emplace_back();
  // The symbol is qualified even where the debug information has only the bare name.
  if (const char* symbol = symbol_at(call)) {
    frames.back().function = parse_signature(demangle_entry(symbol)).name;
  }
  for (Frame& frame : frames) frame.function = without_anonymous_namespaces(frame.function);
  return frames;
}

}  // namespace cuguard::symbolize
