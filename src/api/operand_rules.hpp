// A rule of operands.inc, bound to the parameters of one function.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "arch/entry.hpp"
#include "model/operands.hpp"

namespace cuguard::api {

// A parameter that is passed in one word.
struct Parameter {
  std::string_view name;
  std::uint8_t slot = 0;
  bool is_int = false;
  bool is_data = false;
  std::uint8_t element_bytes = 0;  // Zero for void*.
};

struct OperandRule {
  enum class Form { unsized, described, bytes, elements, triangle };

  // `flag?if_set:otherwise`. An absent parameter stands for 1.
  struct Extent {
    std::optional<Parameter> flag;
    std::optional<Parameter> if_set;
    std::optional<Parameter> otherwise;
  };

  // With the arguments of a call, but for the descriptor: that is in the slot of `size`.
  [[nodiscard]] Operand operand_in(arch::Frame& frame) const;

  Parameter data;
  Form form = Form::unsized;
  Parameter size = {};  // The descriptor, the bytes, or a triangle's rows.
  std::vector<Extent> extents = {};
  std::optional<Parameter> step = {};
  std::optional<Parameter> type = {};
  std::optional<Parameter> element_size = {};
  std::optional<Parameter> batch_stride = {};
  std::optional<Parameter> batch_count = {};
  std::optional<Parameter> scalar = {};
  bool is_optional = false;
  bool is_written = false;
  bool is_used_in_part = false;
  bool may_be_hosts = false;
};

struct CallRule {
  std::vector<OperandRule> operands;
  std::vector<Parameter> other_pointers;  // With the operands that may be the host's.
  std::optional<Parameter> result;
  bool may_wait = false;
};

// `parameters` is that column of the function's row. The result points into both texts. Throws
// Error if the rule does not fit.
CallRule bind(std::string_view rule, std::string_view parameters);

// Of a cudaDataType. Zero if it is not known.
std::uint64_t element_bits_of(std::int64_t type);

}  // namespace cuguard::api
