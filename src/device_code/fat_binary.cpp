#include "device_code/fat_binary.hpp"

#include <lz4.h>
#include <zstd.h>

#include <algorithm>
#include <array>

#include "device_code/kept_ptx.hpp"
#include "elf/elf_file.hpp"
#include "text/bytes.hpp"

namespace cuguard::device_code {
namespace {

constexpr std::uint32_t kWrapperMagic = 0x466243b1;
constexpr std::uint32_t kFatMagic = 0xba55ed50;

struct Wrapper {
  static constexpr std::uint32_t kLinked = 2;

  std::uint32_t magic;
  std::uint32_t version;
  const void* image;
  const void* const* objects;  // If it is linked. The last is null.
};

struct FatHeader {
  std::uint32_t magic;
  std::uint16_t version;
  std::uint16_t header_size;
  std::uint64_t size;
};

struct EntryHeader {
  static constexpr std::uint16_t kPtx = 1, kCubin = 2;
  static constexpr std::uint64_t kForArchitecture = 1 << 20, kForFamily = 1 << 21;

  std::uint16_t kind;
  std::uint16_t version;
  std::uint32_t header_size;
  std::uint64_t size;
  std::uint32_t packed_size;
  std::array<std::uint32_t, 2> unknown;
  std::uint32_t architecture;
  std::uint64_t name;
  std::uint64_t flags;
  std::uint64_t unused;
  std::uint64_t unpacked_size;
};

template <class T>
T read_from(const void* address) {
  return *read_at<T>({static_cast<const char*>(address), sizeof(T)}, 0);
}

void add_entries(std::string_view entries, std::vector<Image>& images) {
  while (const auto entry = read_at<EntryHeader>(entries, 0)) {
    const std::string_view payload = slice(entries, entry->header_size, entry->size);
    if (payload.empty()) break;
    entries.remove_prefix(entry->header_size + entry->size);
    if (entry->kind != EntryHeader::kPtx && entry->kind != EntryHeader::kCubin) continue;
    Image& image = images.emplace_back(
        Image{entry->kind == EntryHeader::kPtx, {entry->architecture}, payload});
    if ((entry->flags & EntryHeader::kForArchitecture) != 0) image.architecture.suffix = 'a';
    if ((entry->flags & EntryHeader::kForFamily) != 0) image.architecture.suffix = 'f';
    if (entry->packed_size == 0) continue;
    image.bytes = payload.substr(0, entry->packed_size);
    image.unpacked_size = entry->unpacked_size;
  }
}

}  // namespace

std::string Image::unpack() const {
  if (unpacked_size == 0) return std::string(bytes);
  // No compressor does better on code, and a damaged size must not claim all memory.
  constexpr std::uint64_t kBestRatio = 1024, kLargest = std::uint64_t{1} << 30;
  std::string plain(std::min({unpacked_size, bytes.size() * kBestRatio, kLargest}), '\0');
  if (read_at<std::uint32_t>(bytes, 0) == ZSTD_MAGICNUMBER) {
    const std::size_t size =
        ZSTD_decompress(plain.data(), plain.size(), bytes.data(), bytes.size());
    plain.resize(ZSTD_isError(size) != 0 ? 0 : size);
  } else {
    plain.resize(
        std::max(0, LZ4_decompress_safe(bytes.data(), plain.data(), static_cast<int>(bytes.size()),
                                        static_cast<int>(plain.size()))));
  }
  return plain;
}

std::vector<Image> images_in(std::string_view bytes) {
  if (read_at<std::uint32_t>(bytes, 0) != kFatMagic) {
    return {{.is_ptx = !ElfView(bytes).is_valid(), .bytes = bytes}};
  }
  std::vector<Image> images;
  while (const auto fat = read_at<FatHeader>(bytes, 0)) {
    const std::string_view entries = slice(bytes, fat->header_size, fat->size);
    if (fat->magic != kFatMagic || entries.size() != fat->size || fat->header_size == 0) break;
    add_entries(entries, images);
    bytes.remove_prefix(fat->header_size + fat->size);
    bytes.remove_prefix(std::min(bytes.find_first_not_of('\0'), bytes.size()));
  }
  return images;
}

std::vector<std::string> Image::ptx_texts() const {
  if (!is_ptx) return ptx_in_cubin(unpack());
  std::vector<std::string> texts;
  texts.push_back(unpack());
  return texts;
}

bool is_wrapper(const void* address) { return read_from<std::uint32_t>(address) == kWrapperMagic; }

std::string_view image_at(const void* address) {
  if (is_wrapper(address)) return image_at(read_from<Wrapper>(address).image);
  const auto* bytes = static_cast<const char*>(address);
  if (read_from<std::uint32_t>(address) == kFatMagic) {
    const auto fat = read_from<FatHeader>(address);
    return {bytes, fat.header_size + fat.size};
  }
  if (std::string_view(bytes, SELFMAG) != ELFMAG) return bytes;
  const auto elf = read_from<Elf64_Ehdr>(address);
  return {bytes, std::max(elf.e_shoff + elf.e_shnum * sizeof(Elf64_Shdr),
                          elf.e_phoff + elf.e_phnum * sizeof(Elf64_Phdr))};
}

std::vector<std::string_view> objects_behind(const void* address) {
  std::vector<std::string_view> objects;
  if (!is_wrapper(address)) return objects;
  const auto wrapper = read_from<Wrapper>(address);
  if (wrapper.version != Wrapper::kLinked || wrapper.objects == nullptr) return objects;
  for (const void* const* object = wrapper.objects; *object != nullptr; ++object) {
    objects.push_back(image_at(*object));
  }
  return objects;
}

}  // namespace cuguard::device_code
