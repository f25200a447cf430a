#include "text/sizes.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <optional>

#include "text/error.hpp"
#include "text/strings.hpp"

namespace cuguard {
namespace {

// The power of two that a unit stands for.
std::optional<int> shift_of(std::string_view unit) {
  const std::string word = to_kebab_case(unit);
  if (word == "b" || word == "byte" || word == "bytes") return 0;
  const std::size_t step =
      word.empty() ? std::string::npos : std::string_view("kmgt").find(word[0]);
  if (step == std::string::npos) return std::nullopt;
  const std::string rest = word.substr(1);
  if (!rest.empty() && rest != "i" && rest != "b" && rest != "ib") return std::nullopt;
  return 10 * (step + 1);
}

}  // namespace

std::uint64_t parse_bytes(std::string_view text) {
  // Documents put a space that does not break between a number and its unit.
  const std::string plain = replace_all(replace_all(text, "\u00a0", " "), "\u202f", " ");
  text = trim(plain);
  if (contains(text, ",")) {
    throw Error(
        "takes a size without commas, which can mean thousands or a fraction: 1500M or 1.5G");
  }
  double number = 0;
  const auto [rest, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc() || std::signbit(number) || std::isnan(number)) {
    throw Error("takes a size such as 512M, 1.5GB or 2 GiB");
  }
  const std::string_view unit = trim({rest, text.end()});
  const std::optional<int> shift = unit.empty() ? 0 : shift_of(unit);
  if (!shift) throw Error("takes a size whose unit is B, K, M, G or T (or KB, KiB and so on)");
  const double bytes = std::ldexp(number, *shift);
  if (*shift == 0 && bytes != std::floor(bytes)) {
    throw Error("takes whole bytes, or a size with a unit such as 1.5G");
  }
  if (bytes >= std::ldexp(1, 60)) throw Error("takes a size below 1048576 TiB");
  return static_cast<std::uint64_t>(bytes);
}

bool join_unit(std::vector<std::string>& words, std::string_view option) {
  auto number = std::ranges::find_if(words, [&](const std::string& word) {
    return to_kebab_case(word.substr(0, word.find('='))).ends_with(option);
  });
  if (number != words.end() && !contains(*number, "=")) ++number;
  if (words.end() - number < 2 || !shift_of(number[1]) ||
      number->find_last_of("0123456789") + 1 != number->size()) {
    return false;
  }
  *number += " " + number[1];
  words.erase(number + 1);
  return true;
}

}  // namespace cuguard
