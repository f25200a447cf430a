// The functions that kernels get from the driver: printf, assert and the heap.

#include <fmt/format.h>

#include <cstdio>
#include <cstring>

#include "sim/emulate/rows/lanewise.hpp"
#include "sim/emulate/spaces.hpp"
#include "text/bytes.hpp"

namespace cuguard::emulate {
namespace {

// Hardware's buffer is no larger unless the program asks. Here a loop could fill the host's memory.
constexpr std::size_t kMostOutput = std::size_t{64} << 20;
constexpr std::size_t kLongestField = std::size_t{1} << 20;

std::string string_at(Warp& warp, unsigned lane, Bits address) {
  if (address == 0) return "(null)";
  Accessor memory(warp, Space::generic, Access::read);
  std::string text;
  while (const char letter = *memory.at(address++, 1, lane)) text += letter;
  return text;
}

class Printer {
 public:
  Printer(Warp& warp, unsigned lane, Bits arguments) : warp_(warp), lane_(lane), next_(arguments) {}

  std::string print(std::string_view format) {
    std::string text;
    while (true) {
      const std::size_t begin = format.find('%');
      const std::size_t end = format.find_first_not_of("-+ #0123456789.*hlzjt", begin + 1);
      if (begin == std::string_view::npos || end == std::string_view::npos) {
        return text.append(format);
      }
      text.append(format.substr(0, begin))
          .append(convert(format.substr(begin, end - begin), format[end]));
      format.remove_prefix(end + 1);
    }
  }

  [[nodiscard]] unsigned taken() const { return taken_; }

 private:
  template <class T>
  T take() {
    next_ = round_up(next_, sizeof(T));
    T value;
    std::memcpy(&value, Accessor(warp_, Space::generic, Access::read).at(next_, sizeof(T), lane_),
                sizeof(T));
    next_ += sizeof(T);
    ++taken_;
    return value;
  }

  template <class T>
  static std::string field(const std::string& format, T value) {
    const std::size_t size = std::snprintf(nullptr, 0, format.c_str(), value);
    std::string text(std::min(size, kLongestField), '\0');
    std::snprintf(text.data(), text.size() + 1, format.c_str(), value);
    return text;
  }

  std::string convert(std::string_view start, char letter) {
    std::string format;
    bool is_long = false;
    for (const char part : start) {
      if (std::string_view("lzjt").find(part) != std::string_view::npos) {
        is_long = true;
      } else {
        format += part == '*' ? std::to_string(take<s32>()) : std::string(1, part);
      }
    }
    const auto is_among = [&](std::string_view letters) {
      return letters.find(letter) != std::string_view::npos;
    };
    if (is_among("diouxX") && is_long) return field(format + 'l' + letter, take<u64>());
    if (is_among("diouxXc")) return field(format + letter, take<u32>());
    if (is_among("aAeEfFgG")) return field(format + letter, take<double>());
    if (letter == 'p') return field(format + letter, take<void*>());
    if (letter == 's') return field(format + letter, string_at(warp_, lane_, take<u64>()).c_str());
    return letter == '%' ? "%" : std::string(start) + letter;
  }

  Warp& warp_;
  const unsigned lane_;
  Bits next_;
  unsigned taken_ = 0;
};

void print(Warp& warp, const Instruction& instruction, Lanes lanes) {
  Grid& grid = warp.block.grid;
  const std::lock_guard lock(grid.mutex);
  for_each_lane(lanes, [&](unsigned lane) {
    const Bits format = warp.value(instruction.operands[1])[lane];
    Printer printer(warp, lane, warp.value(instruction.operands[2])[lane]);
    if (format != 0 && grid.outcome.output.size() < kMostOutput) {
      grid.outcome.output += printer.print(string_at(warp, lane, format));
    }
    warp.result(instruction.operands[0])[lane] = format != 0 ? printer.taken() : ~Bits{0};
  });
}

void fail_assertion(Warp& warp, const Instruction& instruction, Lanes lanes) {
  Grid& grid = warp.block.grid;
  const std::lock_guard lock(grid.mutex);
  for_each_lane(lanes, [&](unsigned lane) {
    const auto operand = [&](unsigned index) {
      return warp.value(instruction.operands[index])[lane];
    };
    const Extent& block = warp.block.index;
    const auto& thread = grid.thread_indices[warp.number];
    grid.outcome.failed_assertions += fmt::format(
        "{}:{}: {}: block: [{},{},{}], thread: [{},{},{}] Assertion `{}` failed.\n",
        string_at(warp, lane, operand(1)), from_bits<u32>(operand(2)),
        string_at(warp, lane, operand(3)), block[0], block[1], block[2], thread[0][lane],
        thread[1][lane], thread[2][lane], string_at(warp, lane, operand(0)));
  });
  warp.stop(Ending::failed_assertion, std::countr_zero(lanes), "fails an assertion");
}

void allocate_on_heap(Warp& warp, const Instruction& instruction, Lanes lanes) {
  Grid& grid = warp.block.grid;
  const std::lock_guard lock(grid.mutex);
  for_each_lane(lanes, [&](unsigned lane) {
    warp.result(instruction.operands[0])[lane] =
        grid.device.allocate(warp.value(instruction.operands[1])[lane]);
  });
}

void free_on_heap(Warp& warp, const Instruction& instruction, Lanes lanes) {
  Grid& grid = warp.block.grid;
  const std::lock_guard lock(grid.mutex);
  for_each_lane(lanes, [&](unsigned lane) {
    const Bits address = warp.value(instruction.operands[0])[lane];
    if (address != 0 && !grid.device.free(address)) {
      warp.stop(Ending::illegal_address, lane,
                fmt::format("frees {:#x}, which is no block of the heap", address));
    }
  });
}

}  // namespace

void add_driver_rows(Table& table) {
  table.add("driver.print", {print});
  table.add("driver.fail", {fail_assertion});
  table.add("driver.allocate", {allocate_on_heap});
  table.add("driver.free", {free_on_heap});
}

std::string driver_functions() {
  return R"(
.version 7.0
.target sm_50
.weak .func (.reg .b32 count) vprintf(.reg .b64 format, .reg .b64 arguments) {
  driver.print count, format, arguments;
}
.weak .func __assertfail(.reg .b64 test, .reg .b64 file, .reg .b32 line, .reg .b64 function) {
  driver.fail test, file, line, function;
}
.weak .func (.reg .b64 address) malloc(.reg .b64 size) { driver.allocate address, size; }
.weak .func free(.reg .b64 address) { driver.free address; }
)";
}

}  // namespace cuguard::emulate
