// Parses one function, and resolves the names in it.

#include <array>
#include <unordered_map>
#include <utility>

#include "device_code/ptx/declarations.hpp"
#include "device_code/ptx/unit.hpp"
#include "text/strings.hpp"

namespace cuguard::ptx {
namespace {

class FunctionParser {
 public:
  FunctionParser(std::string_view unit, std::string_view text) : lexer_(unit, text) {}

  Function parse(bool with_body) && {
    function_.is_kernel = lexer_.take() == ".entry";
    function_.results = read_parameters();
    function_.name = lexer_.take_name();
    function_.parameters = read_parameters();
    while (lexer_.at_directive()) {
      function_.directives.push_back(read_directive());
      lexer_.accept(";");
    }
    if (with_body) read_scope();
    return std::move(function_);
  }

 private:
  struct Family {  // Such as %r<20>.
    Register kind;
    std::uint64_t count;
  };
  struct Scope {
    std::unordered_map<std::string_view, Operand> names;
    std::unordered_map<std::string_view, Family> families;
    std::unordered_map<std::string_view, Index> labels;
  };

  Index read_parameters() {
    const std::size_t before = function_.variables.size();
    if (lexer_.accept("(") && !lexer_.accept(")")) {
      do {
        if (lexer_.accept(".reg")) {
          const Register kind = read_register_type();
          const std::string_view name = lexer_.take_name();
          function_.variables.push_back(
              {.name = name, .in_register = declare(scopes_.back(), name, kind).index});
        } else {
          declare(take_variable(lexer_, take_type(lexer_)));
        }
      } while (lexer_.accept(","));
      lexer_.expect(")");
    }
    return function_.variables.size() - before;
  }

  Index declare(const Variable& variable) {
    const Index index = function_.variables.size();
    function_.variables.push_back(variable);
    scopes_.back().names[variable.name] = {.kind = Operand::kVariable, .index = index};
    return index;
  }

  const Operand& declare(Scope& scope, std::string_view name, const Register& kind) {
    const Index index = function_.registers.size();
    function_.registers.push_back(kind);
    return scope.names[name] = {.kind = Operand::kRegister, .index = index};
  }

  Register read_register_type() {
    const std::string_view first = lexer_.peek();
    while (lexer_.at_directive()) lexer_.take();
    return {lexer_.since(first), bits_of(first)};
  }

  void read_registers() {
    const Register kind = read_register_type();
    do {
      const std::string_view name = lexer_.take_name();
      if (lexer_.accept("<")) {
        scopes_.back().families[name] = {kind, lexer_.take_number()};
        lexer_.expect(">");
      } else {
        declare(scopes_.back(), name, kind);
      }
    } while (lexer_.accept(","));
    lexer_.expect(";");
  }

  // What is not declared yet may turn out to be a label, when its scope ends.
  Operand resolve(std::string_view name) {
    const std::size_t digits = name.find_last_not_of("0123456789") + 1;
    for (auto scope = scopes_.rbegin(); scope != scopes_.rend(); ++scope) {
      if (const auto known = scope->names.find(name); known != scope->names.end()) {
        return known->second;
      }
      const auto family = scope->families.find(name.substr(0, digits));
      if (family != scope->families.end() &&
          parse_number(name.substr(digits)).value_or(UINT64_MAX) < family->second.count) {
        return declare(*scope, name, family->second.kind);
      }
    }
    const bool is_special = name.starts_with('%') || name == "_" || name == "WARP_SZ";
    return {.kind = is_special ? Operand::kText : Operand::kSymbol, .text = name};
  }

  void read_scope() {
    if (scopes_.size() > kDeepestNesting) lexer_.fail("less nesting");
    lexer_.expect("{");
    scopes_.emplace_back();
    const std::size_t first = function_.body.size();
    while (!lexer_.accept("}")) read_statement();

    const auto& labels = scopes_.back().labels;
    for (std::size_t i = first; !labels.empty() && i < function_.body.size(); ++i) {
      for (Operand& operand : function_.body[i].operands) {
        if (operand.kind != Operand::kSymbol || !labels.contains(operand.text)) continue;
        operand = {.kind = Operand::kLabel, .index = labels.at(operand.text)};
      }
    }
    scopes_.pop_back();
  }

  void read_statement() {
    if (function_.body.size() >= kMostStatements) lexer_.fail("a shorter function");
    if (lexer_.peek() == "{") {
      read_scope();
    } else if (lexer_.accept(".reg")) {
      read_registers();
    } else if (lexer_.accept(".loc")) {
      read_location();
    } else if (space_named(lexer_.peek())) {
      const Variable type = take_type(lexer_);
      do {
        const Index index = declare(take_variable(lexer_, type));
        function_.body.push_back({Statement::kDeclaration, index});
      } while (lexer_.accept(","));
    } else if (lexer_.at_directive()) {
      function_.body.push_back(read_directive());
    } else if (!lexer_.accept(";")) {
      read_instruction_or_label();
    }
  }

  Statement read_directive() {
    Statement directive{.kind = Statement::kDirective, .opcode = lexer_.take()};
    if (directive.is(".callprototype")) {
      const std::string_view first = lexer_.peek();
      lexer_.skip_to_semicolon();
      directive.operands.push_back({.text = lexer_.since(first)});
    } else if (!lexer_.at_directive() && lexer_.peek() != "{" && lexer_.peek() != ";") {
      directive.operands = read_operands(false, 0);
    }
    return directive;
  }

  void read_instruction_or_label() {
    Statement statement{.location = location_};
    if (lexer_.accept("@")) {
      statement.guard = read_operand(false, 0);
      if (statement.guard->kind != Operand::kRegister) lexer_.fail("a predicate before it");
    }
    statement.opcode = lexer_.take_name();
    if (lexer_.accept(":")) {
      scopes_.back().labels[statement.opcode] = labels_;
      function_.body.push_back({Statement::kLabel, labels_++});
      return;
    }
    while (lexer_.at_directive()) statement.modifiers.push_back(lexer_.take());
    if (lexer_.peek() != ";") statement.operands = read_operands(statement.is("call"), 0);
    lexer_.expect(";");
    function_.body.push_back(std::move(statement));
  }

  std::vector<Operand> read_operands(bool is_call, int depth) {
    std::vector<Operand> operands;
    do {
      Operand operand = read_operand(is_call, depth);
      if (lexer_.accept("|")) {
        operand = {.kind = Operand::kPair, .parts = {operand, read_operand(false, depth)}};
      }
      operands.push_back(std::move(operand));
    } while (lexer_.accept(","));
    return operands;
  }

  Operand read_group(Operand::Kind kind, std::string_view end, int depth) {
    if (depth > kDeepestNesting) lexer_.fail("less nesting");
    Operand group{kind};
    if (kind != Operand::kList || lexer_.peek() != end) {
      group.parts = read_operands(false, depth + 1);
    }
    if (kind == Operand::kAddress) group.number = std::exchange(group.parts[0].number, 0);
    lexer_.expect(end);
    return group;
  }

  Operand read_operand(bool is_call, int depth) {
    if (lexer_.accept("[")) return read_group(Operand::kAddress, "]", depth);
    if (lexer_.accept("{")) return read_group(Operand::kVector, "}", depth);
    if (is_call && lexer_.accept("(")) return read_group(Operand::kList, ")", depth);

    const Lexer start = lexer_;
    const char sign = lexer_.peek() == "!" || lexer_.peek() == "-" ? lexer_.take()[0] : '\0';
    if (lexer_.at_float() || lexer_.peek().starts_with('"')) {
      lexer_.take();
      return {.text = lexer_.since(start.peek())};
    }
    if (!lexer_.at_name()) {
      lexer_ = start;
      return {.kind = Operand::kInteger, .number = lexer_.take_integer(depth)};
    }

    const std::string_view name = lexer_.take();
    Operand operand = resolve(name);
    operand.sign = sign;
    if (const std::string_view member = lexer_.peek(); lexer_.at_directive()) {
      lexer_.take();
      operand.text = operand.kind == Operand::kRegister ? member : lexer_.since(name);
    }
    if (lexer_.peek() == "+" || lexer_.peek() == "-") operand.number = lexer_.take_integer(depth);
    return operand;
  }

  using Position = std::array<std::uint64_t, 3>;  // File, line and column.

  Position read_position() {
    return {lexer_.take_number(), lexer_.take_number(), lexer_.take_number()};
  }

  Index add_location(const Position& position, Location location) {
    location.file = position[0];
    location.line = position[1];
    function_.locations.push_back(location);
    return positions_[position] = function_.locations.size() - 1;
  }

  // An inlined function's line names its caller's by position, which was the last one there.
  void read_location() {
    const Position position = read_position();
    Location location;
    while (lexer_.accept(",")) {
      if (lexer_.accept("function_name")) {
        location.inlined_name = lexer_.take();
        if (lexer_.accept("+")) lexer_.take_number();
        continue;
      }
      lexer_.expect("inlined_at");
      const Position caller = read_position();
      location.inlined_at =
          positions_.contains(caller) ? positions_.at(caller) : add_location(caller, {});
    }
    const Index added = add_location(position, location);
    // What the compiler has moved has no line; the one before it is the best guess.
    if (position[1] != 0) location_ = added;
  }

  Lexer lexer_;
  Function function_;
  std::vector<Scope> scopes_{1};
  std::map<Position, Index> positions_;
  Index location_ = kNone;
  Index labels_ = 0;
};

}  // namespace

Function Unit::parse(const Entry& entry) const {
  return FunctionParser(text_, entry.text).parse(true);
}

Function Unit::parse_head(const Entry& entry) const {
  return FunctionParser(text_, entry.text).parse(false);
}

}  // namespace cuguard::ptx
