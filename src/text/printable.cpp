#include "text/printable.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/locale/utf.hpp>

namespace cuguard {
namespace {

namespace utf = boost::locale::utf;

// Beyond ASCII.
bool is_steering(utf::code_point point) {
  return (point >= 0x7f && point <= 0x9f) || point == 0x61c || point == 0x200e || point == 0x200f ||
         (point >= 0x2028 && point <= 0x202e) || (point >= 0x2066 && point <= 0x2069);
}

bool is_plain(char byte) { return byte >= ' ' && byte <= '~'; }

// `spell` gets each other character and its first byte, and returns what to write in its place, if
// anything.
template <class Spell>
std::string respell(std::string_view text, Spell spell) {
  std::string result;
  for (const char* next = text.begin(); next != text.end();) {
    const char* const first = std::find_if_not(next, text.end(), is_plain);
    result.append(next, first);
    if (first == text.end()) break;
    next = first;
    const utf::code_point point = utf::utf_traits<char>::decode(next, text.end());
    if (!utf::is_valid_codepoint(point)) next = first + 1;
    const std::string spelled = spell(point, static_cast<unsigned char>(*first));
    result += spelled.empty() ? std::string_view(first, next) : spelled;
  }
  return result;
}

}  // namespace

std::string printable(std::string_view text) {
  return respell(text, [](utf::code_point point, unsigned char first) -> std::string {
    if (point == '\t') return " ";
    if (point < ' ' || point == 0x7f || !utf::is_valid_codepoint(point)) {
      return fmt::format("\\x{:02x}", first);
    }
    return is_steering(point) ? fmt::format("\\u{:04x}", point) : "";
  });
}

std::string printable_json(std::string_view json) {
  return respell(json, [](utf::code_point point, unsigned char /*first*/) {
    return is_steering(point) ? fmt::format("\\u{:04x}", point) : "";
  });
}

}  // namespace cuguard
