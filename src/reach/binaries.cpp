#include "reach/binaries.hpp"

#include <array>

#include "elf/dynamic.hpp"
#include "elf/elf_file.hpp"
#include "model/vendor.hpp"
#include "os/mapped_file.hpp"

namespace cuguard::reach {
namespace {

// `holes` are in order.
void add_without(Span whole, const std::vector<Span>& holes, std::vector<Span>& parts) {
  for (const Span& hole : holes) {
    if (hole.end <= whole.begin || hole.begin >= whole.end) continue;
    if (hole.begin > whole.begin) parts.push_back({whole.begin, hole.begin});
    whole.begin = hole.end;
  }
  if (whole.begin < whole.end) parts.push_back(whole);
}

bool allocates_or_frees(std::string_view name) {
  constexpr auto kNames = std::to_array<std::string_view>(
      {"malloc", "calloc", "realloc", "free", "free_sized", "free_aligned_sized", "_Znwm", "_Znam",
       "__libc_malloc", "mallocx", "rallocx", "xallocx", "dallocx", "sdallocx", "tc_malloc",
       "tc_new", "tc_free", "mi_malloc"});
  return std::ranges::find(kNames, name) != kNames.end();
}

}  // namespace

Party Binaries::party_of(const elf::Module& module) const {
  constexpr auto kSystem = std::to_array<std::string_view>(
      {"libc.so", "libpthread.so", "libdl.so", "libstdc++.so", "libc++.so", "libgcc_s.so",
       "ld-linux", "libunwind.so", "libcuguard.so", kHeapLibraryFile});
  const std::string_view file = file_name_of(module.path);
  if (is_nvidia_module(file) || file.starts_with("libnvidia-")) return Party::vendor;
  const bool is_system =
      module.contains(allocator_) ||
      std::ranges::any_of(kSystem, [&](std::string_view name) { return file.starts_with(name); });
  return is_system ? Party::system : Party::program;
}

Binaries::Binary Binaries::examine(const elf::Module& module) const {
  Binary binary{{module.begin, module.end}, &module, party_of(module), {}, {}, {}};
  if (binary.party != Party::program) return binary;

  std::vector<Span> runtime_data;
  std::vector<Span> runtime_thread_data;
  const MappedFile file(module.path);
  ElfView(file.bytes()).for_each_symbol(".symtab", [&](std::string_view name, const Elf64_Sym& it) {
    if (!name.starts_with("libcudart_static_") || it.st_size == 0) return;
    const int type = ELF64_ST_TYPE(it.st_info);
    const std::uint64_t begin = it.st_value + (type != STT_TLS ? module.bias : 0);
    (type == STT_FUNC  ? binary.runtime_code
     : type == STT_TLS ? runtime_thread_data
                       : runtime_data)
        .push_back({begin, begin + it.st_size});
  });
  for (auto* spans : {&binary.runtime_code, &runtime_data, &runtime_thread_data}) {
    sort_spans(*spans);
  }

  for (const Elf64_Phdr& segment : module.segments) {
    const std::uint64_t begin = module.bias + segment.p_vaddr;
    if (segment.p_type == PT_LOAD && (segment.p_flags & PF_W) != 0) {
      add_without({begin, begin + segment.p_memsz}, runtime_data, binary.data);
    } else if (segment.p_type == PT_TLS) {
      add_without({0, segment.p_memsz}, runtime_thread_data, binary.thread_data);
    }
  }
  return binary;
}

void Binaries::refresh() {
  std::vector<Binary> now;
  for (const elf::Module* module : elf::loaded_modules()) {
    const Binary* known = find_in(loaded_, module->begin);
    now.push_back(known != nullptr && known->module == module ? *known : examine(*module));
  }
  sort_spans(now);
  loaded_ = std::move(now);
}

Party Binaries::party_of_code(std::uint64_t address) const {
  const Binary* binary = find_in(loaded_, address);
  if (binary == nullptr) return Party::program;
  return find_in(binary->runtime_code, address) != nullptr ? Party::vendor : binary->party;
}

bool Binaries::has_way_around_hooks() const {
  const elf::Module& allocator = *elf::module_at(allocator_);
  bool is_found = false;
  for (const elf::Module* module : elf::loaded_modules()) {
    if (party_of(*module) != Party::program) continue;
    elf::Dynamic(*module).for_each_reference([&](const elf::Reference& reference) {
      is_found |= reference.symbol.st_shndx == SHN_UNDEF && allocator.contains(*reference.place) &&
                  allocates_or_frees(reference.name);
    });
  }
  return is_found;
}

std::string Binaries::variable_at(const elf::Module& module, std::uint64_t address) {
  const auto [entry, is_new] = variables_.try_emplace(&module);
  std::vector<Variable>& variables = entry->second;
  if (is_new) {
    const MappedFile file(module.path);
    const ElfView elf(file.bytes());
    elf.for_each_symbol(elf.has_section(".symtab") ? ".symtab" : ".dynsym",
                        [&](std::string_view name, const Elf64_Sym& symbol) {
                          if (ELF64_ST_TYPE(symbol.st_info) != STT_OBJECT) return;
                          const std::uint64_t begin = module.bias + symbol.st_value;
                          if (symbol.st_size < sizeof(void*)) return;
                          variables.push_back({{begin, begin + symbol.st_size}, std::string(name)});
                        });
    sort_spans(variables);
  }
  const Variable* variable = find_in(variables, address);
  return variable != nullptr ? variable->symbol : "";
}

}  // namespace cuguard::reach
