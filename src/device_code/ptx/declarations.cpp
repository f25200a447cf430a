#include "device_code/ptx/declarations.hpp"

namespace cuguard::ptx {

Variable take_type(Lexer& lexer) {
  const std::string_view first = lexer.peek();
  const std::optional<Space> space = space_named(first);
  if (!space) lexer.fail("a state space");
  lexer.take();

  Variable type;
  type.space = *space;
  std::uint64_t lanes = 1;
  bool is_pointer = false;  // An alignment is then that of what it points at.
  while (lexer.at_directive()) {
    const std::string_view word = lexer.take();
    if (word == ".align") {
      const std::uint64_t alignment = lexer.take_number();
      if (!is_pointer) type.alignment = std::max(type.alignment, alignment);
    } else if (word == ".attribute") {
      while (lexer.take() != ")") continue;
    } else if (word == ".v2" || word == ".v4") {
      lanes = word.back() - '0';
    } else if (const unsigned bits = bits_of(word)) {
      type.size = lanes * bits / 8;
    }
    is_pointer = is_pointer || word == ".ptr";
  }
  type.alignment = std::max(type.alignment, type.size);
  type.type = lexer.since(first);
  return type;
}

Variable take_variable(Lexer& lexer, Variable type) {
  type.name = lexer.take_name();
  const std::string_view dimensions = lexer.peek();
  while (lexer.accept("[")) {
    type.size *= lexer.peek() == "]" ? 0 : lexer.take_integer();
    lexer.expect("]");
  }
  type.dimensions = lexer.since(dimensions);
  if (const std::string_view sign = lexer.peek(); sign == "=") {
    lexer.skip_to_semicolon();
    type.initializer = lexer.since(sign);
  }
  return type;
}

}  // namespace cuguard::ptx
