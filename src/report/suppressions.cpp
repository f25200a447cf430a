#include "report/suppressions.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "report/phrases.hpp"
#include "report/stable_names.hpp"
#include "text/error.hpp"
#include "text/spelling.hpp"
#include "text/strings.hpp"

namespace cuguard::report {
namespace {

constexpr std::string_view kStackPrefix = "stack:";

// Windows tools save UTF-16. Characters outside ASCII are converted for the basic plane.
std::string from_utf16(std::string_view bytes, bool is_little_endian) {
  std::string text;
  for (std::size_t i = 0; i + 1 < bytes.size(); i += 2) {
    const auto byte = [&](std::size_t at) { return static_cast<unsigned char>(bytes[i + at]); };
    append_utf8(text, is_little_endian ? byte(1) << 8 | byte(0) : byte(0) << 8 | byte(1));
  }
  return text;
}

// A `#` inside a word belongs to it, as in the name of a lambda.
std::string_view without_comment(std::string_view line) {
  line = trim(line);
  return line.starts_with('#') ? "" : trim(line.substr(0, line.find(" #")));
}

std::optional<Kind> parse_kind(std::string_view name) {
  if (name == "*") return std::nullopt;
  if (const auto kind = kind_named(name)) return kind;
  std::vector<std::string_view> names;
  for (const KindInfo& info : all_kinds()) names.push_back(info.name);
  throw Error("'{}' is no kind of finding{}", printable(name),
              suggestion(to_kebab_case(name), names));
}

Suppression parse_line(std::string_view line) {
  const std::size_t colon = line.find(':');
  if (colon == std::string_view::npos) {
    throw Error("expected kind:pattern, such as leak:load_weights");
  }
  Suppression suppression;
  suppression.kind = parse_kind(trim(line.substr(0, colon)));
  std::string_view pattern = trim(line.substr(colon + 1));
  if (pattern.empty()) throw Error("the pattern is empty; write * to match everything");
  suppression.text =
      fmt::format("{}:{}", suppression.kind ? name_of(*suppression.kind) : "*", pattern);

  if (pattern.starts_with(kStackPrefix) && !pattern.starts_with("stack::")) {
    for (const std::string_view part : split(pattern.substr(kStackPrefix.size()), " <- ")) {
      const std::string_view step = trim(part);
      const std::size_t at = std::min(step.find('@'), step.size());
      if (at == 0) throw Error("a frame of the stack has no name");
      suppression.steps.push_back({std::string(step.substr(0, at)),
                                   std::string(step.substr(std::min(at + 1, step.size())))});
    }
    return suppression;
  }
  // As in LeakSanitizer, a pattern matches anywhere unless it is anchored.
  const bool at_start = pattern.starts_with('^');
  pattern.remove_prefix(at_start ? 1 : 0);
  const bool at_end = pattern.ends_with('$');
  pattern.remove_suffix(at_end ? 1 : 0);
  suppression.glob = fmt::format("{}{}{}", at_start ? "" : "*", pattern, at_end ? "" : "*");
  return suppression;
}

}  // namespace

std::string to_plain_utf8(std::string_view bytes) {
  const bool is_utf16 = bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff");
  std::string text = is_utf16 ? from_utf16(bytes, bytes[0] == '\xff') : std::string(bytes);
  // Byte-order marks, also of files that were joined; no-break spaces; the three line endings.
  for (const auto& [from, to] : {std::pair{"\xef\xbb\xbf", ""},
                                 {"\xc2\xa0", " "},
                                 {"\r\n", "\n"},
                                 {"\r", "\n"},
                                 {"\t", " "}}) {
    text = replace_all(text, from, to);
  }
  return text;
}

std::vector<Suppression> parse_suppressions(std::string_view text, const std::string& path) {
  std::vector<Suppression> suppressions;
  const std::string normal = to_plain_utf8(text);
  std::size_t number = 0;
  for (const std::string_view whole_line : split(normal, "\n")) {
    const std::string place = fmt::format("{}:{}", path, ++number);
    const std::string_view line = without_comment(whole_line);
    try {
      if (!line.empty()) suppressions.emplace_back(parse_line(line)).place = place;
    } catch (const Error& error) {
      throw Error("{}: {}", place, error.what());
    }
  }
  return suppressions;
}

std::string generate_suppressions(const Report& report, Severity severity) {
  std::set<std::string> written;
  std::string text;
  for (const Finding& finding : report.findings) {
    if (finding.severity > severity) continue;
    const std::string signature = stable_signature(*finding.stack, true);
    const std::string line =
        fmt::format("{}:{}", name_of(finding.kind),
                    signature.empty() ? fmt::format("^{}$", finding.api)
                                      : fmt::format("{}{}", kStackPrefix, signature));
    if (!written.insert(line).second) continue;
    text += fmt::format("\n# {}: {}\n{}\n", printable(describe_place(finding.stack->top())),
                        printable(finding.message), line);
  }
  return text;
}

}  // namespace cuguard::report
