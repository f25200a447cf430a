#include "report/stable_names.hpp"

#include <fmt/format.h>

#include "text/hash.hpp"
#include "text/strings.hpp"

namespace cuguard::report {

std::string stable_name(const Frame& frame) {
  std::string name =
      frame.function.empty() ? fmt::format("[{}]", file_name_of(frame.module)) : frame.function;
  for (char& letter : name) {
    if (static_cast<unsigned char>(letter) <= ' ' || contains("#@*", {&letter, 1})) letter = '_';
  }
  return name;
}

std::string line_mark(const Frame& frame) {
  std::string code = frame.source.substr(0, frame.source.find(frame.is_python() ? "#" : "//"));
  std::erase_if(code, [](char letter) { return letter == ' ' || letter == '\t'; });
  return code.empty() ? "" : fmt::format("{:06x}", hash_text(code) >> 16 & 0xffffff);
}

std::string stable_signature(const Stack& stack, bool with_marks) {
  constexpr std::size_t kSignatureFrames = 12;
  std::vector<std::string> parts;
  for (const Frame* frame : stack.shown) {
    if (parts.size() == kSignatureFrames) break;
    const std::string mark = with_marks ? line_mark(*frame) : "";
    parts.push_back(fmt::format("{}{}{}", stable_name(*frame), mark.empty() ? "" : "@", mark));
  }
  return join(parts, " <- ");
}

}  // namespace cuguard::report
