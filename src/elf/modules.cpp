#include "elf/modules.hpp"

#include <link.h>
#include <sys/auxv.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <map>
#include <optional>
#include <span>

#include "elf/elf_file.hpp"
#include "model/vendor.hpp"
#include "os/locked.hpp"
#include "os/process.hpp"

namespace cuguard::elf {
namespace {

struct Table {
  std::map<std::uintptr_t, Module*> by_end;
  std::uint64_t loads = 0;  // The loader's counters when the table was last refreshed.
  std::uint64_t unloads = 0;
};

Locked<Table, Rank::modules>& table() {
  static auto* instance = new Locked<Table, Rank::modules>();
  return *instance;
}

constinit std::atomic<std::uint32_t> unloaded_in_stacks_count = 0;
constinit thread_local std::array<const Module*, 8> recent{};
constinit thread_local unsigned next_recent = 0;

std::string path_of(const dl_phdr_info& info) {
  const char* name = info.dlpi_name;
  if (*name == '\0') {
    const bool was_started_by_the_loader = getauxval(AT_BASE) == 0;
    return was_started_by_the_loader
               ? file_mapped_at(reinterpret_cast<std::uintptr_t>(info.dlpi_phdr))
               : own_program_path();
  }
  std::array<char, PATH_MAX> path{};
  // A library that is opened by its link for linkers is known by the file behind that.
  if (std::string_view(name).ends_with(".so") && realpath(name, path.data()) != nullptr &&
      is_nvidia_module(path.data())) {
    return path.data();
  }
  if (*name == '/' || getcwd(path.data(), PATH_MAX) == nullptr) return name;
  return std::string(path.data()) + "/" + name;
}

std::span<const ElfW(Phdr)> segments_of(const dl_phdr_info& info) {
  return {info.dlpi_phdr, info.dlpi_phnum};
}

std::pair<std::uintptr_t, std::uintptr_t> range_of(const dl_phdr_info& info) {
  std::uintptr_t begin = UINTPTR_MAX;
  std::uintptr_t end = 0;
  for (const auto& segment : segments_of(info)) {
    if (segment.p_type != PT_LOAD) continue;
    begin = std::min(begin, info.dlpi_addr + segment.p_vaddr);
    end = std::max(end, info.dlpi_addr + segment.p_vaddr + segment.p_memsz);
  }
  return {begin, end};
}

std::string build_id_of(const dl_phdr_info& info) {
  for (const auto& segment : segments_of(info)) {
    if (segment.p_type != PT_NOTE) continue;
    const auto* notes = reinterpret_cast<const char*>(info.dlpi_addr + segment.p_vaddr);
    std::string id = build_id_in({notes, segment.p_memsz});
    if (!id.empty()) return id;
  }
  return {};
}

Module* describe(const dl_phdr_info& info) {
  auto* module = new Module();
  module->path = path_of(info);
  module->segments = segments_of(info);
  module->thread_data_id = info.dlpi_tls_modid;
  module->build_id = build_id_of(info);
  module->bias = info.dlpi_addr;
  std::tie(module->begin, module->end) = range_of(info);
  module->is_program = *info.dlpi_name == '\0';
  module->is_vendor = !vendor_of_module(module->path).empty();
  return module;
}

// One pass over the loader's list. The loader's lock is taken first and ours under it, always.
class Refresh {
 public:
  static int visit(dl_phdr_info* info, std::size_t /*size*/, void* self) {
    return static_cast<Refresh*>(self)->add(*info) ? 0 : 1;
  }

  // Whatever was not seen in the pass has been unloaded.
  void finish() {
    if (!guard_) return;
    Table& known = **guard_;
    for (const auto& [end, module] : known.by_end) {
      const auto found = seen_.find(end);
      if (found != seen_.end() && found->second == module) continue;
      module->is_loaded = false;
      if (module->is_in_a_stack) ++unloaded_in_stacks_count;
    }
    known.by_end = std::move(seen_);
  }

 private:
  bool add(const dl_phdr_info& info) {
    if (!guard_ && !start(info)) return false;
    const Table& known = **guard_;
    const auto [begin, end] = range_of(info);
    const auto found = known.by_end.find(end);
    const bool same = found != known.by_end.end() && found->second->begin == begin &&
                      (!after_unload_ || found->second->build_id == build_id_of(info));
    seen_[end] = same ? found->second : describe(info);
    return true;
  }

  bool start(const dl_phdr_info& info) {
    Table& known = *guard_.emplace(table());
    after_unload_ = known.unloads != info.dlpi_subs;
    if (!after_unload_ && known.loads == info.dlpi_adds) {
      guard_.reset();
      return false;
    }
    known.loads = info.dlpi_adds;
    known.unloads = info.dlpi_subs;
    return true;
  }

  std::optional<Locked<Table, Rank::modules>::Guard> guard_;
  std::map<std::uintptr_t, Module*> seen_;
  bool after_unload_ = false;
};

const Module* look_up(std::uintptr_t address) {
  const auto known = table().lock();
  const auto found = known->by_end.upper_bound(address);
  return found != known->by_end.end() && found->second->contains(address) ? found->second : nullptr;
}

}  // namespace

void refresh_modules() {
  const std::shared_lock no_fork(loader_gate);
  Refresh refresh;
  dl_iterate_phdr(Refresh::visit, &refresh);
  refresh.finish();
}

const Module* module_at(std::uintptr_t address) {
  for (const Module* module : recent) {
    if (module != nullptr && module->contains(address) && module->is_loaded) return module;
  }
  const Module* module = look_up(address);
  if (module == nullptr) {
    refresh_modules();
    module = look_up(address);
  }
  if (module != nullptr) recent[next_recent++ % recent.size()] = module;
  return module;
}

bool is_code(const void* address) {
  const Module* module = module_at(address);
  // A variable that is not in its module is a thread's.
  return module != nullptr && std::ranges::any_of(module->segments, [&](const Elf64_Phdr& segment) {
           return segment.p_type == PT_LOAD && (segment.p_flags & PF_X) != 0 &&
                  reinterpret_cast<std::uintptr_t>(address) - module->bias - segment.p_vaddr <
                      segment.p_memsz;
         });
}

std::vector<const Module*> loaded_modules() {
  refresh_modules();
  const auto known = table().lock();
  std::vector<const Module*> modules;
  for (const auto& [end, module] : known->by_end) modules.push_back(module);
  return modules;
}

std::uint32_t unloaded_modules_in_stacks() {
  return unloaded_in_stacks_count.load(std::memory_order_acquire);
}

void before_fork() {
  loader_gate.lock();
  table().mutex().lock();
}

void after_fork(bool in_child) {
  table().mutex().unlock();
  if (in_child) {
    loader_gate.renew();
  } else {
    loader_gate.unlock();
  }
}

}  // namespace cuguard::elf
