#include "sim/emulate/literals.hpp"

#include <charconv>

#include "device_code/ptx/lexer.hpp"
#include "text/error.hpp"

namespace cuguard::emulate {
namespace {

class InitializerReader {
 public:
  InitializerReader(const ptx::Variable& variable, const AddressOf& address_of)
      : variable_(variable),
        address_of_(address_of),
        lexer_(variable.initializer, variable.initializer) {
    for (ptx::Lexer words(variable.type, variable.type); !words.peek().empty();) {
      element_bits_ = std::max(element_bits_, ptx::bits_of(words.take()));
    }
    if (element_bits_ > 64) throw Error("an initializer with {} bits", element_bits_);
  }

  // nvcc writes every array with one dimension, and other compilers write theirs in full.
  std::string read() && {
    lexer_.expect("=");
    while (!lexer_.peek().empty()) {
      if (lexer_.accept("{") || lexer_.accept("}") || lexer_.accept(",")) continue;
      const Bits element = read_element();
      bytes_.append(reinterpret_cast<const char*>(&element), element_bits_ / 8);
    }
    if (variable_.size != 0 && bytes_.size() > variable_.size) bytes_.resize(variable_.size);
    return std::move(bytes_);
  }

 private:
  Bits read_element() {
    if (lexer_.at_name()) return read_address();
    const ptx::Lexer start = lexer_;
    lexer_.accept("-");
    if (lexer_.at_float()) {
      lexer_.take();
      return real_literal(lexer_.since(start.peek()), element_bits_);
    }
    lexer_ = start;
    const Bits number = lexer_.take_integer();
    if (number == 0 || !lexer_.accept("(")) return number;
    // A mask, which picks one byte of an address.
    const Bits whole = lexer_.at_name() ? read_address() : lexer_.take_integer();
    lexer_.expect(")");
    return (whole & number) >> std::countr_zero(number);
  }

  Bits read_address() {
    const bool is_generic = lexer_.accept("generic");
    if (is_generic) lexer_.expect("(");
    const Bits address = address_of_(lexer_.take_name());
    if (is_generic) lexer_.expect(")");
    return address + (lexer_.peek() == "+" || lexer_.peek() == "-" ? lexer_.take_integer() : 0);
  }

  const ptx::Variable& variable_;
  const AddressOf& address_of_;
  ptx::Lexer lexer_;
  unsigned element_bits_ = 8;
  std::string bytes_;
};

}  // namespace

Bits real_literal(std::string_view text, unsigned bits) {
  const bool is_negative = text.starts_with('-');
  const std::string_view digits = text.substr(is_negative ? 1 : 0);
  const char letter = digits.size() > 2 ? static_cast<char>(digits[1] | 0x20) : '\0';
  const bool is_exact = letter == 'f' || letter == 'd';
  Bits exact = 0;
  double real = 0;
  const auto [end, error] = is_exact ? std::from_chars(digits.begin() + 2, digits.end(), exact, 16)
                                     : std::from_chars(digits.begin(), digits.end(), real);
  if (error != std::errc() || end != digits.end()) throw Error("the operand {}", text);

  const Bits sign = is_negative ? Bits{1} << (bits == 64 ? 63 : 31) : 0;
  if (is_exact && (letter == 'd') == (bits == 64)) return exact ^ sign;
  if (is_exact) real = letter == 'd' ? from_bits<double>(exact) : from_bits<float>(exact);
  return (bits == 64 ? to_bits(real) : to_bits(static_cast<float>(real))) ^ sign;
}

std::string initial_bytes(const ptx::Variable& variable, const AddressOf& address_of) {
  return variable.initializer.empty() ? "" : InitializerReader(variable, address_of).read();
}

}  // namespace cuguard::emulate
