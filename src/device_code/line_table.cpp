#include "device_code/line_table.hpp"

#include <algorithm>
#include <utility>

#include "text/bytes.hpp"

namespace cuguard::device_code {
namespace {

// Reads zeros past its end.
struct Cursor {
  std::string_view take(std::uint64_t size) {
    const std::string_view part = rest.substr(0, size);
    rest.remove_prefix(part.size());
    return part;
  }

  template <class T = std::uint8_t>
  T fixed() {
    return read_at<T>(take(sizeof(T)), 0).value_or(0);
  }

  std::string_view text() { return c_string_at(take(c_string_at(rest, 0).size() + 1), 0); }

  // LEB128. A negative one wraps around.
  std::uint64_t number(bool is_signed = false) {
    std::uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
      const std::uint64_t byte = fixed();
      value |= (byte & 0x7f) << shift;
      if (byte < 0x80) {
        return is_signed && byte >= 0x40 ? value | ~std::uint64_t{0x7f} << shift : value;
      }
    }
    return value;
  }

  std::string_view rest;
};

struct LineRegisters {
  std::uint64_t address = 0;
  std::uint64_t file = 1;
  std::uint64_t line = 1;
  std::uint64_t caller = 0;    // A row of the same sequence, from 1.
  std::uint64_t function = 0;  // In .debug_str, if it has a caller.
};

// One unit, in DWARF 2 or 3 with NVIDIA's opcodes for inlined calls.
class LineProgram {
 public:
  LineProgram(std::string_view unit, std::string_view strings) : code_{unit}, strings_(strings) {
    const auto version = code_.fixed<std::uint16_t>();
    Cursor header{code_.take(code_.fixed<std::uint32_t>())};
    instruction_size_ = header.fixed();
    header.take(1);
    line_base_ = static_cast<std::int64_t>(header.fixed() ^ 0x80) - 0x80;
    line_range_ = header.fixed();
    first_special_ = header.fixed();
    operand_counts_ = header.take(first_special_ - 1);
    if (version > 3 || line_range_ == 0) code_ = {};

    std::vector<std::string> folders(1);
    for (auto name = header.text(); !name.empty(); name = header.text()) {
      folders.push_back(std::string(name) + "/");
    }
    for (auto name = header.text(); !name.empty(); name = header.text()) {
      const std::uint64_t folder = header.number();
      files_.push_back(folders[folder < folders.size() && name[0] != '/' ? folder : 0] +
                       std::string(name));
      header.number();  // Its time,
      header.number();  // and its size.
    }
  }

  void read_into(std::vector<LineSequence>& sequences) {
    while (!code_.rest.empty()) {
      if (!step()) continue;
      sequences.push_back({std::exchange(rows_, {}), row_.address});
      row_ = {};
    }
  }

 private:
  enum Opcode : std::uint8_t {
    kExtended,
    kCopy,
    kAdvance,
    kAdvanceLine,
    kSetFile,
    kAdvanceFar = 8,
    kAdvanceFixed
  };
  enum Extended : std::uint8_t { kEndSequence = 1, kSetAddress, kInlinedCall = 144 };

  // Both return whether a sequence has ended.
  bool step() {
    const unsigned opcode = code_.fixed();
    if (opcode >= first_special_) {
      row_.address += (opcode - first_special_) / line_range_ * instruction_size_;
      row_.line += line_base_ + (opcode - first_special_) % line_range_;
      add_row();
      return false;
    }
    // clang-format off
    switch (opcode) {
      case kExtended:     return step_extended({code_.take(code_.number())});
      case kCopy:         add_row(); break;
      case kAdvance:      row_.address += code_.number() * instruction_size_; break;
      case kAdvanceLine:  row_.line += code_.number(true); break;
      case kSetFile:      row_.file = code_.number(); break;
      case kAdvanceFar:   row_.address += (255 - first_special_) / line_range_ * instruction_size_; break;
      case kAdvanceFixed: row_.address += code_.fixed<std::uint16_t>(); break;
      default:
        for (int left = read_at<std::uint8_t>(operand_counts_, opcode - 1).value_or(0); left > 0; --left) {
          code_.number();
        }
    }
    // clang-format on
    return false;
  }

  bool step_extended(Cursor operands) {
    const unsigned opcode = operands.fixed();
    if (opcode == kSetAddress) row_.address = operands.fixed<std::uint64_t>();
    if (opcode == kInlinedCall) {
      row_.caller = operands.number();
      row_.function = operands.number();
    }
    return opcode == kEndSequence;
  }

  void add_row() {
    const std::size_t caller = row_.caller <= rows_.size() ? row_.caller : 0;
    rows_.push_back({row_.address,
                     {std::string(caller != 0 ? c_string_at(strings_, row_.function) : ""),
                      row_.file - 1 < files_.size() ? files_[row_.file - 1] : "",
                      static_cast<std::uint32_t>(row_.line)},
                     caller});
  }

  Cursor code_;
  std::string_view strings_;
  std::uint64_t instruction_size_ = 0;
  std::int64_t line_base_ = 0;
  unsigned line_range_ = 0;
  unsigned first_special_ = 0;
  std::string_view operand_counts_;
  std::vector<std::string> files_;
  LineRegisters row_;
  std::vector<LineSequence::Row> rows_;
};

}  // namespace

std::vector<KernelFrame> LineSequence::frames_at(std::uint64_t address) const {
  std::vector<KernelFrame> frames;
  if (address >= end) return frames;
  const auto after =
      std::ranges::partition_point(rows, [&](const Row& row) { return row.address <= address; });
  for (std::size_t number = after - rows.begin(); number != 0; number = rows[number - 1].caller) {
    frames.push_back(rows[number - 1].frame);
  }
  return frames;
}

std::vector<LineSequence> line_table(const ElfView& cubin, std::string_view section) {
  std::vector<LineSequence> sequences;
  for (Cursor units{cubin.section(section)}; !units.rest.empty();) {
    LineProgram(units.take(units.fixed<std::uint32_t>()), cubin.section(".debug_str"))
        .read_into(sequences);
  }
  return sequences;
}

std::vector<KernelFrame> lines_at(const ElfView& cubin, std::uint64_t address) {
  for (const LineSequence& sequence : line_table(cubin)) {
    if (auto frames = sequence.frames_at(address); !frames.empty()) return frames;
  }
  return {};
}

}  // namespace cuguard::device_code
