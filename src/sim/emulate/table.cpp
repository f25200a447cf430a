#include "sim/emulate/table.hpp"

#include <algorithm>

#include "text/strings.hpp"

namespace cuguard::emulate {

namespace {

// Modifiers may come in any order, but that of the types matters.
std::string key_for(std::string_view form) {
  std::vector<std::string> words;
  for (const std::string_view word : split(form, ".")) words.push_back("." + std::string(word));
  const auto types = std::stable_partition(
      words.begin() + 1, words.end(), [](const std::string& word) { return !type_named(word); });
  std::sort(words.begin() + 1, types);
  return join(words, "");
}

}  // namespace

std::vector<std::string> expand(std::string_view pattern) {
  const std::size_t open = pattern.find('{');
  if (open == std::string_view::npos) return {std::string(pattern)};
  const std::size_t close = pattern.find('}', open);
  const std::vector<std::string> endings = expand(pattern.substr(close + 1));
  std::vector<std::string> forms;
  for (std::size_t begin = open + 1, end = 0; begin <= close; begin = end + 1) {
    end = pattern.find_first_of(",}", begin);
    const std::string start =
        std::string(pattern.substr(0, open)).append(pattern, begin, end - begin);
    for (const std::string& ending : endings) forms.push_back(start + ending);
  }
  return forms;
}

void Table::add(std::string_view pattern, const Row& row, unsigned bits) {
  for (const std::string& form : expand(replace_all(pattern, "#", std::to_string(bits)))) {
    rows_.emplace(key_for(form), row);
  }
}

const Row* Table::find(std::string_view form) const {
  const auto row = rows_.find(key_for(form));
  return row != rows_.end() ? &row->second : nullptr;
}

const Table& table() {
  // Never destroyed: exit handlers launch kernels too.
  static const Table* const kTable = [] {
    auto* all = new Table();
    for (const auto add :
         {add_integer_rows, add_bit_rows, add_real_rows, add_half_rows, add_comparison_rows,
          add_conversion_rows, add_memory_rows, add_atomic_rows, add_async_rows, add_control_rows,
          add_collective_rows, add_special_rows, add_driver_rows}) {
      add(*all);
    }
    return all;
  }();
  return *kTable;
}

}  // namespace cuguard::emulate
