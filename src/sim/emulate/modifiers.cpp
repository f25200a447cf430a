#include "sim/emulate/modifiers.hpp"

#include <algorithm>

namespace cuguard::emulate {
namespace {

template <class Value, std::size_t kSize>
const Value* look_up_word(const std::array<std::pair<std::string_view, Value>, kSize>& words,
                          std::string_view word) {
  const auto found = std::ranges::find(words, word, &std::pair<std::string_view, Value>::first);
  return found != words.end() ? &found->second : nullptr;
}

// clang-format off
constexpr auto kRoundings = std::to_array<std::pair<std::string_view, Rounding>>({
    {".rn", Rounding::nearest_even}, {".rni", Rounding::nearest_even},
    {".rz", Rounding::zero},         {".rzi", Rounding::zero},
    {".rm", Rounding::down},         {".rmi", Rounding::down},
    {".rp", Rounding::up},           {".rpi", Rounding::up},
    {".rna", Rounding::nearest_away}});

constexpr auto kSwitches = std::to_array<std::pair<std::string_view, bool Mode::*>>({
    {".ftz", &Mode::flushes},    {".sat", &Mode::saturates},
    {".relu", &Mode::rectifies}, {".satfinite", &Mode::stays_finite}});

constexpr auto kRelations = std::to_array<std::pair<std::string_view, int>>({
    {".eq", kEqual},           {".equ", kEqual | kUnordered},
    {".ne", kLess | kGreater}, {".neu", kLess | kGreater | kUnordered},
    {".lt", kLess},            {".ltu", kLess | kUnordered},             {".lo", kLess},
    {".le", kLess | kEqual},   {".leu", kLess | kEqual | kUnordered},    {".ls", kLess | kEqual},
    {".gt", kGreater},         {".gtu", kGreater | kUnordered},          {".hi", kGreater},
    {".ge", kGreater | kEqual}, {".geu", kGreater | kEqual | kUnordered}, {".hs", kGreater | kEqual},
    {".num", kLess | kEqual | kGreater}, {".nan", kUnordered}});

constexpr auto kTruthTables = std::to_array<std::pair<std::string_view, int>>({
    {".and", 0b1000}, {".or", 0b1110}, {".xor", 0b0110}});

// Orders, scopes and hints, which change nothing here. With some, a load may be polling.
constexpr auto kIdleWords = std::to_array<std::pair<std::string_view, bool>>({
    {".volatile", true}, {".relaxed", true}, {".acquire", true}, {".mmio", true}, {".cv", true},
    {".cg", true}, {".release", false}, {".acq_rel", false}, {".sc", false}, {".weak", false},
    {".cta", false}, {".cluster", false}, {".gpu", false}, {".gl", false}, {".sys", false},
    {".nc", false}, {".ca", false}, {".cs", false}, {".lu", false}, {".wb", false}, {".wt", false},
    {".aligned", false}});
// clang-format on

// Whether the instruction has taken the word in, which leaves it out of the form.
bool absorb(Instruction& instruction, std::string_view opcode, std::string_view word) {
  Mode& mode = instruction.mode;
  const bool compares = opcode == "setp" || opcode == "set";
  if (const auto* rounding = look_up_word(kRoundings, word)) {
    mode.rounding = *rounding;
    mode.rounds_to_integer = word.ends_with('i');
  } else if (const auto space = ptx::space_named(word)) {
    mode.space = *space;
  } else if (const auto* polls = look_up_word(kIdleWords, word)) {
    instruction.polls = instruction.polls || (*polls && opcode == "ld");
  } else if (const auto* relations = compares ? look_up_word(kRelations, word) : nullptr) {
    mode.relations = *relations;
  } else if (const auto* truth_table = compares ? look_up_word(kTruthTables, word) : nullptr) {
    mode.truth_table = *truth_table;
  } else {
    return word.starts_with(".L1::") || word.starts_with(".L2::") ||
           (word == ".uni" && opcode != "vote");
  }
  return true;
}

}  // namespace

std::optional<Instruction> instruction_for(const ptx::Statement& statement,
                                           std::string_view opcode) {
  Instruction instruction;
  Mode& mode = instruction.mode;
  // A row may be for one form with .sat or the like, or for all of them.
  std::string exact(opcode);
  std::string general(opcode);
  bool has_type = false;
  for (const std::string_view word : statement.modifiers) {
    if (absorb(instruction, opcode, word)) continue;
    exact += word;
    if (const auto* flag = look_up_word(kSwitches, word)) {
      mode.*(*flag) = true;
      continue;
    }
    general += word;
    if (const auto type = type_named(word)) {
      mode.last_type = *type;
      if (!std::exchange(has_type, true)) mode.first_type = *type;
    }
  }

  bool is_modified =
      mode.rounding != Rounding::nearest_even || mode.rounds_to_integer ||
      (!statement.operands.empty() && statement.operands[0].kind == ptx::Operand::kPair);
  const Row* row = table().find(exact);
  if (row == nullptr) {
    row = table().find(general);
    is_modified = true;
  }
  if (row == nullptr || (is_modified && row->modified == nullptr)) return std::nullopt;
  instruction.execute = is_modified ? row->modified : row->plain;
  instruction.flow = row->flow;
  instruction.polls = instruction.polls || row->polls;
  return instruction;
}

}  // namespace cuguard::emulate
