#include "symbolize/compression.hpp"

#include <elf.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zstd.h>

#include "os/files.hpp"
#include "os/mapped_file.hpp"
#include "text/bytes.hpp"

namespace cuguard::symbolize {
namespace {

// Nothing unless it is one of zstd's, and whole.
std::optional<std::string> expand(std::string_view section) {
  constexpr Elf64_Word kZstd = 2;
  constexpr std::uint64_t kLargest = std::uint64_t{4} << 30;
  const auto header = read_at<Elf64_Chdr>(section, 0);
  if (!header || header->ch_type != kZstd || header->ch_size > kLargest) return std::nullopt;
  section.remove_prefix(sizeof *header);
  std::string plain(header->ch_size, '\0');
  if (ZSTD_decompress(plain.data(), plain.size(), section.data(), section.size()) != plain.size()) {
    return std::nullopt;
  }
  return plain;
}

}  // namespace

int with_zstd_expanded(int descriptor) {
  const MappedFile file(fmt::format("/proc/self/fd/{}", descriptor));
  const Elf64_Ehdr elf = read_at<Elf64_Ehdr>(file.bytes(), 0).value_or(Elf64_Ehdr{});
  std::string copy;
  for (std::size_t i = 0; i < elf.e_shnum; ++i) {
    const std::uint64_t place = elf.e_shoff + i * sizeof(Elf64_Shdr);
    Elf64_Shdr section = read_at<Elf64_Shdr>(file.bytes(), place).value_or(Elf64_Shdr{});
    if ((section.sh_flags & SHF_COMPRESSED) == 0) continue;
    const auto plain = expand(slice(file.bytes(), section.sh_offset, section.sh_size));
    if (!plain) continue;
    if (copy.empty()) copy = file.bytes();
    copy.resize(round_up(copy.size(), alignof(Elf64_Shdr)));
    section.sh_flags &= ~std::uint64_t{SHF_COMPRESSED};
    section.sh_offset = copy.size();
    section.sh_size = plain->size();
    section.sh_addralign = 1;
    std::memcpy(&copy[place], &section, sizeof section);
    copy += *plain;
  }
  const int expanded = copy.empty() ? -1 : memfd_create("debug information", MFD_CLOEXEC);
  if (expanded < 0) return descriptor;
  const bool is_written = write_all(expanded, copy);
  close(is_written ? descriptor : expanded);
  return is_written ? expanded : descriptor;
}

}  // namespace cuguard::symbolize
