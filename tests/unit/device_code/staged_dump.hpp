// A core dump in the driver's format, around the real cubin of tests/programs/faults.cu.
#pragma once

#include <map>

#include "elf/elf_file.hpp"
#include "os/files.hpp"
#include "text/bytes.hpp"

namespace cuguard::test {

inline constexpr const char* kStumble = "_Z7stumblePcl5Fault";
inline constexpr const char* kTally = "_Z5tallyPi";

// As the driver has loaded it: each kernel is at an address of its own.
struct LoadedCubin {
  LoadedCubin() {
    const ElfView elf(bytes);
    const auto address_of = [](const Elf64_Sym& symbol) {
      return 0x7000'0000 + 0x10000 * std::uint64_t{symbol.st_shndx} + symbol.st_value;
    };
    const auto write = [&](std::string_view section, std::uint64_t at, std::uint64_t value) {
      std::memcpy(&bytes[section.data() - bytes.data() + at], &value, sizeof value);
    };
    const std::string_view symbols = elf.section(".symtab");
    for (std::size_t at = 0;
         const auto each = read_at<Elf64_Rela>(elf.section(".rela.debug_line"), at);
         at += sizeof *each) {
      write(
          elf.section(".debug_line"), each->r_offset,
          address_of(*read_at<Elf64_Sym>(symbols, ELF64_R_SYM(each->r_info) * sizeof(Elf64_Sym))));
    }
    std::size_t at = offsetof(Elf64_Sym, st_value);
    elf.for_each_symbol(".symtab", [&](std::string_view name, const Elf64_Sym& symbol) {
      write(symbols, std::exchange(at, at + sizeof symbol), address_of(symbol));
      code[std::string(name)] = {address_of(symbol), address_of(symbol) + symbol.st_size};
    });
  }

  std::string bytes = read_required_file(CUGUARD_DEVICE_CODE_DIR "/cubin_with_lines");
  std::map<std::string, std::pair<std::uint64_t, std::uint64_t>> code;
};

// The thread 70 of the block 5 has faulted, in a launch of stumble<<<8, 128>>>.
struct StagedDump {
  [[nodiscard]] std::string bytes() const {
    std::string file(sizeof(Elf64_Ehdr), '\0');
    std::vector<Elf64_Shdr> sections(1 + empty_sections);
    const auto add = [&](std::uint32_t type, std::string_view rows, std::uint64_t row_size,
                         std::uint32_t parent, std::uint32_t index) {
      sections.push_back(
          {0, SHT_LOUSER + type, 0, 0, file.size(), rows.size(), parent, index, 1, row_size});
      file += rows;
      return static_cast<std::uint32_t>(sections.size() - 1);
    };
    // Its second row has these words, and all else is zero.
    const auto table = [&](std::uint32_t type, std::uint32_t parent,
                           const std::vector<std::uint32_t>& words) {
      constexpr std::size_t kRow = 128;
      std::string rows(2 * kRow, '\0');
      std::memcpy(&rows[kRow], words.data(), words.size() * sizeof words[0]);
      return add(type, rows, kRow, parent, 1);
    };
    const auto entry = static_cast<std::uint32_t>(cubin.code.at(kStumble).first);
    add(7, cubin.bytes, 0, 0, 0);
    table(12, 0, {9, 0, 0, 0, 0, 0, entry, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 8, 1, 1, 128, 1, 1});
    const std::uint32_t units = table(11, 0, {1, 0, exception, 1, entry});
    if (!has_warp_ended) {
      const std::uint32_t warps =
          table(14, table(13, units, {9, 0, 5}), {entry, 0, 0, 0, 0, has_trapped ? 1U : 0U, 1});
      table(15, warps, {entry + 0x10000, 0, 0, 0, 6, 70, 0, 0, exception});
    }

    Elf64_Ehdr header{};
    std::memcpy(header.e_ident, ELFMAG "\2", SELFMAG + 1);
    header.e_ehsize = sizeof header;
    header.e_shoff = file.size();
    sections[0].sh_size = sections.size();
    std::memcpy(file.data(), &header, sizeof header);
    return file.append(reinterpret_cast<const char*>(sections.data()),
                       sections.size() * sizeof sections[0]);
  }

  LoadedCubin cubin = {};
  std::uint32_t exception = 14;
  bool has_trapped = false;
  bool has_warp_ended = false;
  std::size_t empty_sections = 0;
};

}  // namespace cuguard::test
