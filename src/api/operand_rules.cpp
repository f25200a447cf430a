#include "api/operand_rules.hpp"

#include <algorithm>
#include <array>

#include "text/error.hpp"
#include "text/strings.hpp"

namespace cuguard::api {
namespace {

using Form = OperandRule::Form;

class Binder {
 public:
  explicit Binder(std::string_view parameters) {
    for (const std::string_view each : split(parameters.substr(1, parameters.size() - 2), ", ")) {
      if (each.starts_with("Float")) continue;
      if (each.starts_with("Words")) throw Error("a rule cannot pass over {}", each);
      const bool is_data = each.starts_with("Data<");
      const auto bytes = parse_number(is_data ? each.substr(5, each.find('>') - 5) : "");
      parameters_.push_back(
          {each.substr(each.find(' ') + 1), static_cast<std::uint8_t>(parameters_.size()),
           each.starts_with("Int "), is_data, static_cast<std::uint8_t>(bytes.value_or(0))});
    }
  }

  CallRule bind(std::string_view rule) const {
    CallRule bound{{}, {}, find("result"), rule.empty()};
    for (std::string_view word : split(rule, " ")) {
      const std::string_view marks = word.substr(0, word.find_first_not_of("~>^@"));
      word.remove_prefix(marks.size());
      const std::string_view name = word.substr(0, word.find_first_of("=#[/?*"));
      bound.may_wait |= word == "waits";
      if (word.empty() || word == "waits" || (contains(marks, "~") && !find(name))) continue;
      OperandRule& added =
          bound.operands.emplace_back(operand(require(name), word.substr(name.size())));
      added.is_written = contains(marks, ">");
      added.is_used_in_part = contains(marks, "^");
      added.may_be_hosts = contains(marks, "@");
    }
    for (const Parameter& each : parameters_) {
      const auto is_it = [&](const OperandRule& operand) {
        return operand.data.slot == each.slot && !operand.may_be_hosts;
      };
      if (each.is_data && std::ranges::none_of(bound.operands, is_it)) {
        bound.other_pointers.push_back(each);
      }
    }
    return bound;
  }

 private:
  [[nodiscard]] std::optional<Parameter> find(std::string_view name) const {
    const auto found = std::ranges::find(parameters_, name, &Parameter::name);
    return found != parameters_.end() ? std::optional(*found) : std::nullopt;
  }

  [[nodiscard]] Parameter require(std::string_view name) const {
    if (const auto found = find(name)) return *found;
    throw Error("there is no parameter {}", name);
  }

  [[nodiscard]] OperandRule::Extent extent(std::string_view text) const {
    if (text == "1") return {};
    const auto sides = split(text, "?");
    if (sides.size() == 1) return {{}, require(text), {}};
    const auto choices = split(sides[1], ":");
    return {require(sides[0]), require(choices.front()), require(choices.back())};
  }

  void add_extents(OperandRule& rule, std::string_view list) const {
    std::vector<std::string_view> parts = split(list, ",");
    if (parts.size() > 1) {
      rule.step = require(parts.back());
      parts.pop_back();
    }
    for (const std::string_view part : parts) rule.extents.push_back(extent(part));
    const std::string name(rule.data.name);
    rule.batch_stride = find("stride" + name);
    if (rule.batch_stride) rule.batch_count = require("batchCount");
    if (rule.data.element_bytes != 0) return;
    rule.element_size = find("elemSize");
    if (!rule.element_size) {
      rule.type = find(name + "type") ? find(name + "type") : require(name + "Type");
    }
  }

  [[nodiscard]] OperandRule operand(const Parameter& data, std::string_view rest) const {
    if (!data.is_data) throw Error("{} is no pointer to data", data.name);
    OperandRule rule{data};
    if (const std::size_t star = rest.find('*'); star != std::string_view::npos) {
      rule.scalar = require(rest.substr(star + 1));
      rest = rest.substr(0, star);
    }
    rule.is_optional = rest.ends_with('?');
    rest.remove_suffix(rule.is_optional ? 1 : 0);
    if (rest.starts_with('[')) {
      rule.form = Form::elements;
      add_extents(rule, rest.substr(1, rest.size() - 2));
    } else if (!rest.empty()) {
      rule.form = rest[0] == '=' ? Form::described : rest[0] == '#' ? Form::bytes : Form::triangle;
      rule.size = require(rest.substr(1));
    }
    return rule;
  }

  std::vector<Parameter> parameters_;
};

std::int64_t number_in(arch::Frame& frame, const std::optional<Parameter>& parameter) {
  if (!parameter) return 1;
  const std::uint64_t word = *frame.slot(parameter->slot);
  return parameter->is_int ? static_cast<std::int32_t>(word) : static_cast<std::int64_t>(word);
}

void add_elements(const OperandRule& rule, arch::Frame& frame, Operand& operand) {
  Shape& shape = operand.shape;
  for (const OperandRule::Extent& extent : rule.extents) {
    const bool is_set = number_in(frame, extent.flag) != 0;
    shape.dimensions.push_back(number_in(frame, is_set ? extent.if_set : extent.otherwise));
  }
  if (rule.type) shape.element_bits = element_bits_of(number_in(frame, rule.type));
  if (rule.element_size) shape.element_bits = 8 * std::max(number_in(frame, rule.element_size), 0L);
  if (!rule.step) return;
  const std::int64_t step = number_in(frame, rule.step);
  operand.step_name = rule.step->name;
  operand.step = step;
  if (rule.extents.size() == 1) {
    // A vector with a negative step is the same elements, backwards.
    shape.strides = {std::abs(step)};
  } else {
    shape.strides = {1, step};
    // The library will refuse it, and say why.
    if (step < shape.dimensions[0]) shape.element_bits = 0;
  }
  if (rule.batch_stride) {
    shape.dimensions.push_back(number_in(frame, rule.batch_count));
    shape.strides.push_back(std::max(number_in(frame, rule.batch_stride), 0L));
  }
}

}  // namespace

Operand OperandRule::operand_in(arch::Frame& frame) const {
  Operand operand{.name = data.name, .address = *frame.slot(data.slot), .is_optional = is_optional};
  operand.action = is_written ? Action::writes : Action::reads;
  if (is_used_in_part) operand.share = Share::some;
  if (is_optional || form == Form::bytes) operand.share = Share::perhaps_none;
  operand.may_be_hosts = may_be_hosts;
  if (scalar) operand.scalar = {*frame.slot(scalar->slot), scalar->element_bytes};
  operand.shape.element_bits = std::uint64_t{8} * data.element_bytes;
  if (form == Form::bytes) operand.bytes = number_in(frame, size);
  if (form == Form::elements) add_elements(*this, frame, operand);
  if (form == Form::unsized) operand.shape = Shape::unknown();
  if (form == Form::triangle) {
    const std::int64_t rows = std::clamp<std::int64_t>(number_in(frame, size), 0, INT32_MAX);
    operand.shape.dimensions = {rows * (rows + 1) / 2};
  }
  return operand;
}

CallRule bind(std::string_view rule, std::string_view parameters) {
  return Binder(parameters).bind(rule);
}

std::uint64_t element_bits_of(std::int64_t type) {
  // In the order of library_types.h. The types of six bits have no fixed packing.
  constexpr auto kBits = std::to_array<std::uint8_t>(
      {32, 64, 16, 8,  64, 128, 32, 16, 8,   16, 32,  64, 32, 64, 16, 32, 4,
       8,  4,  8,  16, 32, 16,  32, 64, 128, 64, 128, 8,  8,  8,  0,  0,  4});
  return type >= 0 && type < std::ssize(kBits) ? kBits.at(type) : 0;
}

}  // namespace cuguard::api
