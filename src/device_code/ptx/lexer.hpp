// Splits PTX into tokens: `ld.global.u32` is three.
#pragma once

#include <cstdint>
#include <string_view>

namespace cuguard::ptx {

// Of scopes, of operands and of constant expressions.
inline constexpr int kDeepestNesting = 64;

// Whatever takes a token throws Error if it is not there.
class Lexer {
 public:
  // Starts at `rest`, which is a part of `text`.
  Lexer(std::string_view text, std::string_view rest);

  // Empty at the end.
  [[nodiscard]] std::string_view peek() const { return token_; }
  [[nodiscard]] bool at_name() const;
  [[nodiscard]] bool at_number() const;
  [[nodiscard]] bool at_float() const;
  [[nodiscard]] bool at_directive() const { return token_.starts_with('.'); }

  std::string_view take();
  std::string_view take_name();
  bool accept(std::string_view token);
  void expect(std::string_view token);

  // A constant expression.
  std::int64_t take_integer(int depth = 0);
  // One number alone.
  std::uint64_t take_number();

  // Passes over a block in braces, or up to a semicolon, without reading it.
  void skip_block();
  void skip_to_semicolon();

  // From the start of a token to the end of the last one that was taken.
  [[nodiscard]] std::string_view since(std::string_view first) const;

  [[noreturn]] void fail(std::string_view expected) const;

 private:
  void advance();
  void skip_blanks();
  std::uint64_t take_term(int least_rank, int depth);
  std::uint64_t take_factor(int depth);

  std::string_view text_;
  std::string_view rest_;
  std::string_view token_;
  const char* taken_end_;
};

}  // namespace cuguard::ptx
