#include "device_code/core_dump.hpp"

#include "device_code/line_table.hpp"
#include "text/bytes.hpp"

namespace cuguard::device_code {
namespace {

// Each is a table, and belongs to one row of another: the one that its link and info give. Newer
// drivers add to the ends of rows, so these have only what is read here.
struct DumpedGrid {
  static constexpr std::uint32_t kType = SHT_LOUSER + 12;
  std::uint64_t id, context, function, entry, module, parent, arguments_offset;
  std::uint32_t type, origin, status, registers;
  Triple grid, block;
};
struct DumpedMultiprocessor {
  static constexpr std::uint32_t kType = SHT_LOUSER + 11;
  std::uint32_t id, unused, exception, has_address;
  std::uint64_t address;
};
struct DumpedBlock {
  static constexpr std::uint32_t kType = SHT_LOUSER + 13;
  std::uint64_t grid;
  Triple place;
};
struct DumpedWarp {
  static constexpr std::uint32_t kType = SHT_LOUSER + 14;
  std::uint64_t address;
  std::uint32_t id, valid_lanes, active_lanes, is_broken, has_address;
};
struct DumpedThread {
  static constexpr std::uint32_t kType = SHT_LOUSER + 15;
  std::uint64_t address, offset;
  std::uint32_t lane;
  Triple place;
  std::uint32_t exception;
};
struct DumpedCall {
  static constexpr std::uint32_t kType = SHT_LOUSER + 8;
  std::uint64_t offset, return_address;
};
constexpr std::uint32_t kLoadedCubin = SHT_LOUSER + 7;
constexpr std::uint32_t kAssertion = 12;

class CoreDump {
 public:
  explicit CoreDump(std::string_view bytes) : elf_(bytes) {}

  std::optional<DumpedFault> read() {
    const auto has_faulted = [](const auto& row) { return row.value.exception != 0; };
    // A trap is no exception: it stops its warp as a breakpoint does.
    const auto has_stopped = [&](const Row<DumpedThread>& row) {
      const auto warp = row_at<DumpedWarp>(row.parent);
      return has_faulted(row) || (warp && warp->value.is_broken != 0);
    };
    if (const auto thread = first<DumpedThread>(has_stopped)) {
      read_thread(*thread);
    } else if (const auto unit = first<DumpedMultiprocessor>(has_faulted)) {
      read_multiprocessor(unit->value);
    } else {
      return std::nullopt;
    }
    return std::move(fault_);
  }

 private:
  struct Place {
    std::size_t section = 0;
    std::size_t index = 0;
    bool operator==(const Place&) const = default;
  };
  template <class T>
  struct Row {
    T value;
    Place place;
    Place parent;
  };
  struct Function {
    std::string_view symbol;
    ElfView cubin;
  };

  template <class T>
  [[nodiscard]] std::optional<Row<T>> row_at(Place place) const {
    const Elf64_Shdr table = elf_.section_header(place.section);
    if (table.sh_type != T::kType || table.sh_entsize < sizeof(T)) return std::nullopt;
    const std::string_view rows = elf_.contents(table);
    if (place.index >= rows.size() / table.sh_entsize) return std::nullopt;
    return Row<T>{
        *read_at<T>(rows, place.index * table.sh_entsize), place, {table.sh_link, table.sh_info}};
  }

  template <class T, class Fits>
  std::optional<Row<T>> first(Fits fits) const {
    for (std::size_t section = 1; section < elf_.section_count(); ++section) {
      for (std::size_t index = 0; const auto row = row_at<T>({section, index}); ++index) {
        if (fits(*row)) return row;
      }
    }
    return std::nullopt;
  }

  // A kernel's symbol also covers the functions that it calls. So the smallest one that holds an
  // address is its function, and the largest its kernel.
  [[nodiscard]] std::optional<Function> function_at(std::uint64_t address,
                                                    bool wants_kernel) const {
    std::optional<Function> found;
    std::uint64_t size = 0;
    for (std::size_t section = 1; section < elf_.section_count() && !found; ++section) {
      const Elf64_Shdr header = elf_.section_header(section);
      if (header.sh_type != kLoadedCubin) continue;
      const ElfView cubin(elf_.contents(header));
      cubin.for_each_symbol(".symtab", [&](std::string_view name, const Elf64_Sym& symbol) {
        if (ELF64_ST_TYPE(symbol.st_info) != STT_FUNC || symbol.st_value == 0 ||
            address - symbol.st_value >= symbol.st_size) {
          return;
        }
        if (found && (symbol.st_size > size) != wants_kernel) return;
        found = {name, cubin};
        size = symbol.st_size;
      });
    }
    return found;
  }

  [[nodiscard]] std::string_view kernel_at(std::uint64_t address) const {
    const std::optional<Function> function = function_at(address, true);
    return function ? function->symbol : "";
  }

  void add_frames_at(std::uint64_t address) {
    const std::optional<Function> function = function_at(address, false);
    if (!function) return;
    std::vector<KernelFrame> frames = lines_at(function->cubin, address);
    if (frames.empty()) frames.emplace_back();
    // A kernel's own copy of a function is named $kernel$function.
    frames.back().function = function->symbol.substr(function->symbol.rfind('$') + 1);
    fault_.frames.insert(fault_.frames.end(), frames.begin(), frames.end());
    fault_.kernel = kernel_at(address);
  }

  void read_grid(const Row<DumpedGrid>& grid) {
    if (const auto symbol = kernel_at(grid.value.entry); !symbol.empty()) fault_.kernel = symbol;
    fault_.geometry = {grid.value.grid, grid.value.block};
  }

  void read_thread(const Row<DumpedThread>& thread) {
    constexpr std::size_t kMostFrames = 32;
    fault_.is_assertion = thread.value.exception == kAssertion;
    // The thread itself has gone on since.
    const auto warp = row_at<DumpedWarp>(thread.parent);
    add_frames_at(warp && warp->value.has_address != 0 ? warp->value.address
                                                       : thread.value.address - 1);
    const auto call =
        first<DumpedCall>([&](const auto& row) { return row.parent == thread.place; });
    for (std::size_t depth = 0; call && depth < kMostFrames; ++depth) {
      if (const auto row = row_at<DumpedCall>({call->place.section, depth})) {
        add_frames_at(row->value.return_address - 1);
      }
    }

    const auto block = warp ? row_at<DumpedBlock>(warp->parent) : std::nullopt;
    if (!block) return;
    const auto unit = row_at<DumpedMultiprocessor>(block->parent);
    const auto grid = first<DumpedGrid>([&](const auto& row) {
      return row.value.id == block->value.grid && (!unit || row.parent == unit->parent);
    });
    if (!grid) return;
    read_grid(*grid);
    const Triple &place = thread.value.place, &extents = grid->value.block;
    fault_.block = block->value.place;
    fault_.warp = (place.x + extents.x * (place.y + extents.y * place.z)) / 32;
  }

  void read_multiprocessor(const DumpedMultiprocessor& unit) {
    fault_.is_assertion = unit.exception == kAssertion;
    if (unit.has_address != 0) add_frames_at(unit.address);
    const auto is_its = [&](const auto& row) {
      return kernel_at(row.value.entry) == fault_.kernel;
    };
    if (const auto grid = fault_.kernel.empty() ? std::nullopt : first<DumpedGrid>(is_its)) {
      read_grid(*grid);
    }
  }

  ElfView elf_;
  DumpedFault fault_;
};

}  // namespace

std::optional<DumpedFault> fault_in_dump(std::string_view bytes) { return CoreDump(bytes).read(); }

}  // namespace cuguard::device_code
