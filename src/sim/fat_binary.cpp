#include "sim/fat_binary.hpp"

#include <lz4.h>
#include <zstd.h>

#include <algorithm>
#include <array>

#include "elf/elf_file.hpp"
#include "text/bytes.hpp"
#include "text/strings.hpp"

namespace cuguard::sim {
namespace {

constexpr std::uint32_t kWrapperMagic = 0x466243b1;
constexpr std::uint32_t kFatMagic = 0xba55ed50;
constexpr std::size_t kMostParameters = 4096;
constexpr std::uint64_t kMostParameterBytes = 65536;

struct FatHeader {
  std::uint32_t magic;
  std::uint16_t version;
  std::uint16_t header_size;
  std::uint64_t size;
};

struct EntryHeader {
  std::uint16_t kind;
  std::uint16_t version;
  std::uint32_t header_size;
  std::uint64_t size;
  std::uint32_t compressed_size;
  std::array<std::uint32_t, 9> unknown;
  std::uint64_t plain_size;
};

// A .nv.info section is a list of these. With format 4, `value` bytes of data follow.
struct Attribute {
  std::uint8_t format;
  std::uint8_t name;
  std::uint16_t value;
};

struct ParameterInfo {
  std::uint32_t index;
  std::uint16_t ordinal;
  std::uint16_t offset;
  std::uint32_t packed;
};

std::vector<Parameter> read_attributes(std::string_view section) {
  constexpr std::uint8_t kHasData = 4, kParameter = 0x17, kLargeParameter = 0x45;
  std::vector<Parameter> parameters;
  for (std::size_t at = 0; const auto attribute = read_at<Attribute>(section, at);) {
    at += sizeof(Attribute);
    if (attribute->format != kHasData) continue;
    const auto info = read_at<ParameterInfo>(section, at);
    at += attribute->value;
    const bool is_parameter = attribute->name == kParameter || attribute->name == kLargeParameter;
    if (!is_parameter || !info || info->ordinal >= kMostParameters) continue;
    parameters.resize(std::max<std::size_t>(parameters.size(), info->ordinal + 1));
    parameters[info->ordinal] = {
        info->offset, attribute->name == kParameter ? info->packed >> 18 : info->packed & 0xffff};
  }
  return parameters;
}

void read_cubin(const ElfView& elf, DeviceCode& code) {
  constexpr std::string_view kPrefix = ".nv.info.";
  elf.for_each_section([&](std::string_view name, std::string_view contents) {
    if (name.starts_with(kPrefix)) {
      code.kernels.emplace(name.substr(kPrefix.size()), read_attributes(contents));
    }
  });
  elf.for_each_symbol(".symtab", [&](std::string_view name, const Elf64_Sym& symbol) {
    if (ELF64_ST_TYPE(symbol.st_info) != STT_FUNC && symbol.st_size != 0) {
      code.variables.emplace(name, symbol.st_size);
    }
  });
}

// Reads ".param .u64 .ptr .align 1 name" or ".param .align 8 .b8 name[16]".
Parameter place_after(const Parameter& previous, std::string_view declaration) {
  const auto number = [](std::string_view digits) {
    return std::min(parse_number(digits).value_or(0), kMostParameterBytes);
  };
  std::uint64_t element = 0;
  std::uint64_t alignment = 0;
  std::uint64_t count = 1;
  std::string_view before;
  for (std::string_view word : split(declaration, " ")) {
    word = trim(word);
    // An alignment after the type is that of what a pointer points at.
    if (before == ".align" && element == 0) alignment = number(word);
    if (word.size() > 2 && word[0] == '.' && element == 0) element = number(word.substr(2)) / 8;
    if (const std::size_t open = word.find('[');
        open != std::string_view::npos && word.ends_with(']')) {
      count = number(word.substr(open + 1, word.size() - open - 2));
    }
    before = word;
  }
  return {
      round_up(previous.offset + previous.size, std::max({alignment, element, std::uint64_t{1}})),
      element * count};
}

void read_ptx(std::string_view text, DeviceCode& code) {
  const std::vector<std::string_view> entries = split(text, ".entry ");
  for (std::size_t i = 1; i < entries.size(); ++i) {
    const std::string_view head = entries[i].substr(0, entries[i].find_first_of("){"));
    const std::size_t open = head.find('(');
    std::vector<Parameter> parameters;
    for (const std::string_view declaration :
         split(open == std::string_view::npos ? "" : head.substr(open + 1), ",")) {
      if (!contains(declaration, ".param")) continue;
      parameters.push_back(
          place_after(parameters.empty() ? Parameter{} : parameters.back(), declaration));
    }
    code.kernels.emplace(trim(head.substr(0, open)), std::move(parameters));
  }
}

void read_plain(std::string_view image, DeviceCode& code) {
  const ElfView elf(image);
  if (elf.is_valid()) {
    read_cubin(elf, code);
  } else {
    read_ptx(image, code);
  }
}

std::string decompress(std::string_view packed, std::uint64_t plain_size) {
  // No compressor does better on code, and a damaged size must not claim all memory.
  constexpr std::uint64_t kBestRatio = 1024, kLargest = std::uint64_t{1} << 30;
  std::string plain(std::min({plain_size, packed.size() * kBestRatio, kLargest}), '\0');
  if (read_at<std::uint32_t>(packed, 0) == ZSTD_MAGICNUMBER) {
    const std::size_t size =
        ZSTD_decompress(plain.data(), plain.size(), packed.data(), packed.size());
    plain.resize(ZSTD_isError(size) != 0 ? 0 : size);
  } else {
    plain.resize(std::max(
        0, LZ4_decompress_safe(packed.data(), plain.data(), static_cast<int>(packed.size()),
                               static_cast<int>(plain.size()))));
  }
  return plain;
}

}  // namespace

DeviceCode read_device_code(std::string_view image) {
  DeviceCode code;
  const auto fat = read_at<FatHeader>(image, 0);
  if (!fat || fat->magic != kFatMagic) {
    read_plain(image, code);
    return code;
  }
  std::string_view entries = slice(image, fat->header_size, fat->size);
  while (const auto entry = read_at<EntryHeader>(entries, 0)) {
    const std::string_view payload = slice(entries, entry->header_size, entry->size);
    if (payload.empty()) break;
    if (entry->compressed_size == 0) {
      read_plain(payload, code);
    } else {
      read_plain(decompress(payload.substr(0, entry->compressed_size), entry->plain_size), code);
    }
    entries.remove_prefix(entry->header_size + entry->size);
  }
  return code;
}

std::string_view image_at(const void* address) {
  const auto* bytes = static_cast<const char*>(address);
  const auto read = [&]<class T>(T /*type*/, std::size_t offset) {
    return *read_at<T>({bytes + offset, sizeof(T)}, 0);
  };
  if (read(std::uint32_t{}, 0) == kWrapperMagic) {
    return image_at(read(bytes, sizeof(std::uint64_t)));
  }
  if (read(std::uint32_t{}, 0) == kFatMagic) {
    const auto fat = read(FatHeader{}, 0);
    return {bytes, fat.header_size + fat.size};
  }
  if (std::string_view(bytes, SELFMAG) != ELFMAG) return bytes;
  const auto elf = read(Elf64_Ehdr{}, 0);
  return {bytes, std::max(elf.e_shoff + elf.e_shnum * sizeof(Elf64_Shdr),
                          elf.e_phoff + elf.e_phnum * sizeof(Elf64_Phdr))};
}

}  // namespace cuguard::sim
