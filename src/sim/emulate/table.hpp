// The instructions that are modelled: one row for each form, with the function that executes it.
#pragma once

#include <string>
#include <unordered_map>

#include "sim/emulate/program.hpp"

namespace cuguard::emulate {

struct Row {
  Handler plain = nullptr;
  // For a form with a rounding mode, .ftz, .sat, .relu or .satfinite, or with a second result.
  Handler modified = nullptr;
  Flow flow = Flow::onward;
  bool polls = false;
};

// "{a,b}" stands for each of its choices.
std::vector<std::string> expand(std::string_view pattern);

// A form is an opcode with the modifiers that a Mode does not hold (see modifiers.hpp), and with
// its types. Special registers are forms too.
class Table {
 public:
  // "#" in `pattern` stands for `bits`. The first row for a form is the one that counts.
  void add(std::string_view pattern, const Row& row, unsigned bits = 0);

  // Null if there is none.
  [[nodiscard]] const Row* find(std::string_view form) const;

 private:
  std::unordered_map<std::string, Row> rows_;
};

const Table& table();

// In rows/.
void add_integer_rows(Table& table);
void add_bit_rows(Table& table);
void add_real_rows(Table& table);
void add_half_rows(Table& table);
void add_comparison_rows(Table& table);
void add_conversion_rows(Table& table);
void add_memory_rows(Table& table);
void add_atomic_rows(Table& table);
void add_async_rows(Table& table);
void add_control_rows(Table& table);
void add_collective_rows(Table& table);
void add_special_rows(Table& table);
void add_driver_rows(Table& table);

// The functions that the driver gives every module, as PTX that uses the rows of add_driver_rows.
std::string driver_functions();

}  // namespace cuguard::emulate
