// Read-only access to an ELF file's sections and symbols. It runs inside checked processes,
// before their libraries have started, which is why it is not libelf.
#pragma once

#include <elf.h>

#include <functional>
#include <string>
#include <string_view>

namespace cuguard {

// A view of the bytes of an ELF file. Anything malformed reads as absent.
class ElfView {
 public:
  explicit ElfView(std::string_view bytes);

  [[nodiscard]] bool is_valid() const { return header_.e_ehsize != 0; }
  [[nodiscard]] bool has_section(std::string_view name) const;
  [[nodiscard]] std::string_view section(std::string_view name) const;

  void for_each_section(
      const std::function<void(std::string_view name, std::string_view contents)>& visit) const;

  using SymbolVisitor = std::function<void(std::string_view name, const Elf64_Sym& symbol)>;

  // `table` is ".symtab" or ".dynsym".
  void for_each_symbol(std::string_view table, const SymbolVisitor& visit) const;
  [[nodiscard]] bool imports(std::string_view name) const;

  // By index. A section that is not there is all zero.
  [[nodiscard]] std::size_t section_count() const { return section_count_; }
  [[nodiscard]] Elf64_Shdr section_header(std::size_t index) const;
  [[nodiscard]] std::string_view contents(const Elf64_Shdr& section) const;

 private:
  [[nodiscard]] Elf64_Shdr section_header(std::string_view name) const;

  std::string_view bytes_;
  Elf64_Ehdr header_{};
  std::size_t section_count_ = 0;
  std::size_t names_index_ = 0;
};

enum class StaticRuntime { absent, with_symbols, stripped };

// Whether the CUDA runtime is linked into this file, and whether its entry points can be found.
StaticRuntime find_static_runtime(const ElfView& elf);

// What tells one build of a binary from another: the build id in hexadecimal if `notes` (an ELF
// note segment or section) has one, and otherwise the size and time of the file at `path`.
std::string build_id_in(std::string_view notes);
std::string file_stamp(const std::string& path);

}  // namespace cuguard
