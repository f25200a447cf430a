#include "elf/dynamic.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <cstring>

namespace cuguard::elf {

Dynamic::Dynamic(const Module& module) : module_(module) {
  for (const Elf64_Phdr& segment : module.segments) {
    if (segment.p_type == PT_DYNAMIC) {
      entries_ = reinterpret_cast<const Elf64_Dyn*>(module.bias + segment.p_vaddr);
    }
  }
}

std::uintptr_t Dynamic::value_of(Elf64_Sxword tag) const {
  for (const Elf64_Dyn* entry = entries_; entry != nullptr && entry->d_tag != DT_NULL; ++entry) {
    if (entry->d_tag == tag) return entry->d_un.d_val;
  }
  return 0;
}

template <class T>
const T* Dynamic::table(Elf64_Sxword tag) const {
  // The loader adds the bias, unless the entries are read-only.
  const std::uintptr_t address = value_of(tag);
  return reinterpret_cast<const T*>(
      address == 0 || module_.contains(address) ? address : address + module_.bias);
}

void Dynamic::for_each_reference(const std::function<void(const Reference&)>& visit) const {
  const auto* symbols = table<Elf64_Sym>(DT_SYMTAB);
  const char* names = table<char>(DT_STRTAB);
  const auto visit_all = [&](Elf64_Sxword list, Elf64_Sxword size, std::size_t first) {
    const auto* relocations = table<Elf64_Rela>(list);
    const std::size_t count = relocations != nullptr ? value_of(size) / sizeof(Elf64_Rela) : 0;
    for (std::size_t i = first; i < count; ++i) {
      const Elf64_Rela& each = relocations[i];
      if (ELF64_R_SYM(each.r_info) == STN_UNDEF) continue;
      const Elf64_Sym& symbol = symbols[ELF64_R_SYM(each.r_info)];
      if (symbol.st_shndx != SHN_UNDEF && ELF64_ST_TYPE(symbol.st_info) != STT_OBJECT) continue;
      visit({names + symbol.st_name, symbol, static_cast<unsigned>(ELF64_R_TYPE(each.r_info)),
             reinterpret_cast<std::uintptr_t*>(module_.bias + each.r_offset), each.r_addend});
    }
  };
  // The relocations that name no symbol come first, and are most of them.
  visit_all(DT_RELA, DT_RELASZ, value_of(DT_RELACOUNT));
  visit_all(DT_JMPREL, DT_PLTRELSZ, 0);
}

void* Dynamic::find(std::string_view name) const {
  struct Header {
    std::uint32_t buckets;
    std::uint32_t first_symbol;
    std::uint32_t filter_words;
    std::uint32_t filter_shift;
  };
  const auto* header = table<Header>(DT_GNU_HASH);
  if (header == nullptr || header->buckets == 0) return nullptr;
  const auto* buckets = reinterpret_cast<const std::uint32_t*>(
      reinterpret_cast<const std::uint64_t*>(header + 1) + header->filter_words);
  std::uint32_t hash = 5381;
  for (const unsigned char letter : name) hash = hash * 33 + letter;
  for (std::uint32_t index = buckets[hash % header->buckets]; index != 0; ++index) {
    const Elf64_Sym& symbol = table<Elf64_Sym>(DT_SYMTAB)[index];
    if (symbol.st_shndx != SHN_UNDEF && table<char>(DT_STRTAB) + symbol.st_name == name) {
      return reinterpret_cast<void*>(module_.bias + symbol.st_value);
    }
    const bool ends_chain = (buckets[header->buckets + index - header->first_symbol] & 1) != 0;
    if (ends_chain) break;
  }
  return nullptr;
}

void Dynamic::write(void* target, const void* bytes, std::size_t size) const {
  const auto page_of = [page = static_cast<std::uintptr_t>(getpagesize())](std::uintptr_t address) {
    return address / page * page;
  };
  const auto place = reinterpret_cast<std::uintptr_t>(target);
  bool is_writable = false;
  std::span<char> guarded;
  for (const Elf64_Phdr& segment : module_.segments) {
    const std::uintptr_t begin = module_.bias + segment.p_vaddr;
    if (place - begin >= segment.p_memsz) continue;
    is_writable |= segment.p_type == PT_LOAD && (segment.p_flags & PF_W) != 0;
    if (segment.p_type != PT_GNU_RELRO) continue;
    guarded = {reinterpret_cast<char*>(page_of(begin)),
               page_of(begin + segment.p_memsz) - page_of(begin)};
  }
  if (!is_writable ||
      (!guarded.empty() && mprotect(guarded.data(), guarded.size(), PROT_READ | PROT_WRITE) != 0)) {
    return;
  }
  std::memcpy(target, bytes, size);
  if (!guarded.empty()) mprotect(guarded.data(), guarded.size(), PROT_READ);
}

}  // namespace cuguard::elf
