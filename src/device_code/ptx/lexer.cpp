#include "device_code/ptx/lexer.hpp"

#include <algorithm>
#include <charconv>

#include "text/error.hpp"

namespace cuguard::ptx {
namespace {

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

bool is_in_word(char letter) {
  return is_digit(letter) || ((letter | 0x20) >= 'a' && (letter | 0x20) <= 'z') || letter == '_' ||
         letter == '$';
}

std::size_t length_of_token(std::string_view text) {
  const char first = text[0];
  if (first == '"') return std::min(text.find('"', 1), text.size() - 1) + 1;
  if (text.starts_with("<<") || text.starts_with(">>")) return 2;
  if (!is_in_word(first) && first != '.' && first != '%') return 1;
  std::size_t end = 1;
  for (; end < text.size(); ++end) {
    const bool is_fraction =
        is_digit(first) &&
        (text[end] == '.' || ((text[end] == '-' || text[end] == '+') && text[end - 1] == 'e' &&
                              text.substr(0, end).find('.') != std::string_view::npos));
    if (first == '.' && text.substr(end, 2) == "::") {
      ++end;
    } else if (!is_in_word(text[end]) && !is_fraction) {
      break;
    }
  }
  return end;
}

// Zero for what is no operator.
int rank_of(std::string_view token) {
  if (token == "*" || token == "/") return 5;
  if (token == "+" || token == "-") return 4;
  if (token == "<<" || token == ">>") return 3;
  if (token == "&") return 2;
  return token == "|" ? 1 : 0;
}

}  // namespace

Lexer::Lexer(std::string_view text, std::string_view rest)
    : text_(text), rest_(rest), taken_end_(rest.data()) {
  advance();
}

void Lexer::skip_blanks() {
  const auto skip_past = [this](std::string_view end) {
    const std::size_t at = rest_.find(end, 2);
    rest_.remove_prefix(at == std::string_view::npos ? rest_.size() : at + end.size());
  };
  while (!rest_.empty()) {
    if (static_cast<unsigned char>(rest_[0]) <= ' ') {
      rest_.remove_prefix(1);
    } else if (rest_.starts_with("//")) {
      skip_past("\n");
    } else if (rest_.starts_with("/*")) {
      skip_past("*/");
    } else {
      return;
    }
  }
}

void Lexer::advance() {
  skip_blanks();
  token_ = rest_.substr(0, rest_.empty() ? 0 : length_of_token(rest_));
  rest_.remove_prefix(token_.size());
}

bool Lexer::at_name() const {
  return !token_.empty() && !at_number() && (is_in_word(token_[0]) || token_[0] == '%');
}

bool Lexer::at_number() const { return !token_.empty() && is_digit(token_[0]); }

bool Lexer::at_float() const {
  const bool is_bits =
      token_.size() > 1 && ((token_[1] | 0x20) == 'f' || (token_[1] | 0x20) == 'd');
  return at_number() && (is_bits || token_.find('.') != std::string_view::npos);
}

std::string_view Lexer::take() {
  if (token_.empty()) fail("more");
  const std::string_view taken = token_;
  taken_end_ = taken.end();
  advance();
  return taken;
}

std::string_view Lexer::take_name() {
  if (!at_name()) fail("a name");
  return take();
}

bool Lexer::accept(std::string_view token) {
  if (token_ != token) return false;
  take();
  return true;
}

void Lexer::expect(std::string_view token) {
  if (!accept(token)) fail(token);
}

std::uint64_t Lexer::take_number() {
  std::string_view digits = token_;
  if (digits.ends_with('U')) digits.remove_suffix(1);
  int base = digits.starts_with('0') ? 8 : 10;
  if (base == 8 && digits.size() > 2 && !is_digit(digits[1])) {
    base = (digits[1] | 0x20) == 'b' ? 2 : 16;
    digits.remove_prefix(2);
  }
  std::uint64_t value = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), value, base);
  if (at_float() || error != std::errc() || end != digits.end()) fail("an integer");
  take();
  return value;
}

std::uint64_t Lexer::take_factor(int depth) {
  if (depth > kDeepestNesting) fail("less nesting");
  if (accept("-")) return -take_factor(depth + 1);
  if (accept("+")) return take_factor(depth + 1);
  if (accept("~")) return ~take_factor(depth + 1);
  if (!accept("(")) return take_number();
  const std::uint64_t value = take_term(1, depth + 1);
  expect(")");
  return value;
}

std::uint64_t Lexer::take_term(int least_rank, int depth) {
  std::uint64_t left = take_factor(depth);
  for (int rank = 0; (rank = rank_of(token_)) >= least_rank;) {
    const char sign = take()[0];
    const std::uint64_t right = take_term(rank + 1, depth + 1);
    // Signed and unsigned numbers would give different results.
    if ((sign == '/' || sign == '>') && static_cast<std::int64_t>(left | right) < 0) {
      fail("no negative number");
    }
    if (sign == '/' && right == 0) fail("no division by zero");
    // clang-format off
    switch (sign) {
      case '*': left *= right; break;
      case '/': left /= right; break;
      case '+': left += right; break;
      case '-': left -= right; break;
      case '<': left <<= right % 64; break;
      case '>': left >>= right % 64; break;
      case '&': left &= right; break;
      default:  left |= right;
    }
    // clang-format on
  }
  return left;
}

std::int64_t Lexer::take_integer(int depth) {
  return static_cast<std::int64_t>(take_term(1, depth));
}

void Lexer::skip_block() {
  if (token_ != "{") fail("{");
  // Most of a unit is in blocks that are never read, so this looks at as little as it can.
  for (std::size_t depth = 1; depth != 0;) {
    const auto* next = std::ranges::find_if(rest_, [](char letter) {
      return letter == '{' || letter == '}' || letter == '/' || letter == '"';
    });
    rest_.remove_prefix(next - rest_.begin());
    advance();
    if (token_.empty()) fail("}");
    depth += token_ == "{" ? 1 : token_ == "}" ? -1 : 0;
  }
  take();
}

void Lexer::skip_to_semicolon() {
  if (token_ == ";") return;
  rest_.remove_prefix(std::min(rest_.find(';'), rest_.size()));
  taken_end_ = rest_.data();
  advance();
}

std::string_view Lexer::since(std::string_view first) const {
  return {first.data(), std::max(first.data(), taken_end_)};
}

void Lexer::fail(std::string_view expected) const {
  constexpr std::size_t kLongestQuote = 40;
  throw Error("line {} has '{}' where it needs {}",
              std::count(text_.data(), token_.data(), '\n') + 1, token_.substr(0, kLongestQuote),
              expected);
}

}  // namespace cuguard::ptx
