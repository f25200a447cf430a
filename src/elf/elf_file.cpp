#include "elf/elf_file.hpp"

#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>

#include "text/bytes.hpp"
#include "text/strings.hpp"

namespace cuguard {

ElfView::ElfView(std::string_view bytes) : bytes_(bytes) {
  const auto header = read_at<Elf64_Ehdr>(bytes, 0);
  if (header && bytes.starts_with(ELFMAG) && header->e_ident[EI_CLASS] == ELFCLASS64) {
    header_ = *header;
  }
  if (header_.e_shoff == 0) return;
  // The first section has the numbers that are too large for the header.
  const auto first = read_at<Elf64_Shdr>(bytes, header_.e_shoff).value_or(Elf64_Shdr{});
  section_count_ = std::min<std::size_t>(header_.e_shnum != 0 ? header_.e_shnum : first.sh_size,
                                         bytes.size() / sizeof first);
  names_index_ = header_.e_shstrndx != SHN_XINDEX ? header_.e_shstrndx : first.sh_link;
}

Elf64_Shdr ElfView::section_header(std::size_t index) const {
  if (index >= section_count_) return {};
  return read_at<Elf64_Shdr>(bytes_, header_.e_shoff + index * sizeof(Elf64_Shdr))
      .value_or(Elf64_Shdr{});
}

Elf64_Shdr ElfView::section_header(std::string_view name) const {
  const std::string_view names = contents(section_header(names_index_));
  for (std::size_t i = 1; i < section_count_; ++i) {
    const Elf64_Shdr section = section_header(i);
    if (c_string_at(names, section.sh_name) == name) return section;
  }
  return {};
}

std::string_view ElfView::contents(const Elf64_Shdr& section) const {
  return section.sh_type == SHT_NOBITS ? "" : slice(bytes_, section.sh_offset, section.sh_size);
}

bool ElfView::has_section(std::string_view name) const {
  return section_header(name).sh_type != SHT_NULL;
}

std::string_view ElfView::section(std::string_view name) const {
  return contents(section_header(name));
}

void ElfView::for_each_section(
    const std::function<void(std::string_view, std::string_view)>& visit) const {
  const std::string_view names = contents(section_header(names_index_));
  for (std::size_t i = 1; i < section_count_; ++i) {
    const Elf64_Shdr section = section_header(i);
    visit(c_string_at(names, section.sh_name), contents(section));
  }
}

void ElfView::for_each_symbol(std::string_view table, const SymbolVisitor& visit) const {
  const Elf64_Shdr header = section_header(table);
  const std::string_view symbols = contents(header);
  const std::string_view names = contents(section_header(header.sh_link));
  for (std::size_t at = 0; const auto symbol = read_at<Elf64_Sym>(symbols, at);
       at += sizeof(Elf64_Sym)) {
    visit(c_string_at(names, symbol->st_name), *symbol);
  }
}

bool ElfView::imports(std::string_view name) const {
  const Elf64_Shdr header = section_header(".dynsym");
  const std::string_view symbols = contents(header);
  const std::string_view names = contents(section_header(header.sh_link));
  // Linkers put imports before the symbols that .gnu.hash covers, so a huge library costs little.
  const auto hashed_from = read_at<std::uint32_t>(section(".gnu.hash"), sizeof(std::uint32_t));
  const std::size_t end = hashed_from.value_or(0) > 1 ? *hashed_from : symbols.size();
  for (std::size_t i = 0; i < end; ++i) {
    const auto symbol = read_at<Elf64_Sym>(symbols, i * sizeof(Elf64_Sym));
    if (!symbol) break;
    if (symbol->st_shndx == SHN_UNDEF && c_string_at(names, symbol->st_name) == name) return true;
  }
  return false;
}

StaticRuntime find_static_runtime(const ElfView& elf) {
  // The runtime needs both, and little else does: this spares most files a symbol scan.
  if (!elf.imports("dlvsym") || !elf.imports("mkfifo")) return StaticRuntime::absent;
  bool has_entries = false;
  bool has_locals = false;
  elf.for_each_symbol(".symtab", [&](std::string_view name, const Elf64_Sym& symbol) {
    if (ELF64_ST_TYPE(symbol.st_info) != STT_FUNC || symbol.st_shndx == SHN_UNDEF) return;
    has_entries = has_entries || name == "__cudaRegisterFatBinary";
    has_locals = has_locals || ELF64_ST_BIND(symbol.st_info) == STB_LOCAL;
  });
  // `strip -x` removes local symbols, which are the very entries that the program uses.
  if (has_entries && has_locals) return StaticRuntime::with_symbols;
  const bool has_runtime = contains(elf.section(".rodata"), "cudaErrorCudartUnloading");
  return has_runtime ? StaticRuntime::stripped : StaticRuntime::absent;
}

std::string build_id_in(std::string_view notes) {
  for (std::uint64_t at = 0; const auto note = read_at<Elf64_Nhdr>(notes, at);) {
    const std::uint64_t name_at = at + sizeof(Elf64_Nhdr);
    const std::uint64_t data_at = name_at + round_up(note->n_namesz, 4);
    if (note->n_type == NT_GNU_BUILD_ID && c_string_at(notes, name_at) == "GNU") {
      constexpr std::string_view kDigits = "0123456789abcdef";
      std::string id;
      for (const unsigned char byte : slice(notes, data_at, note->n_descsz)) {
        id += {kDigits[byte / 16], kDigits[byte % 16]};
      }
      return id;
    }
    at = data_at + round_up(note->n_descsz, 4);
  }
  return {};
}

std::string file_stamp(const std::string& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0) return "stamp:unknown";
  return fmt::format("stamp:{}:{}.{}", status.st_size, status.st_mtim.tv_sec,
                     status.st_mtim.tv_nsec);
}

}  // namespace cuguard
