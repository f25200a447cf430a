#include "report/text_report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "report/folding.hpp"
#include "report/labels.hpp"
#include "report/peaks.hpp"
#include "report/phrases.hpp"
#include "text/names.hpp"
#include "text/quantities.hpp"
#include "text/strings.hpp"

namespace cuguard::report {
namespace {

constexpr std::size_t kMostFrames = 16;
constexpr std::size_t kMostListed = 5;
constexpr std::size_t kWidestColumn = 60;

std::string paint(std::string_view text, std::string_view code, const TextStyle& style) {
  return style.has_colour && !text.empty() ? fmt::format("\x1b[{}m{}\x1b[0m", code, text)
                                           : std::string(text);
}

// A frame, or a line that stands for several.
struct Row {
  std::string function;
  std::string place;
  std::string source;
};

std::vector<Row> rows_of(const Stack& stack) {
  const Frames& frames = stack.shown;
  const bool has_own = !is_installed(*stack.top());
  std::vector<Row> rows;
  for (std::size_t i = 0; i < frames.size();) {
    std::size_t skipped = 0;
    while (has_own && i + skipped < frames.size() && is_installed(*frames[i + skipped])) ++skipped;
    if (rows.size() == kMostFrames) skipped = frames.size() - i;
    if (skipped > 1) {
      rows.push_back(
          {fmt::format("({}{}", skipped,
                       rows.size() == kMostFrames ? " more frames)" : " frames in packages)"),
           "", ""});
      i += skipped;
      continue;
    }
    const Frame& frame = *frames[i++];
    rows.push_back({printable(frame.function.empty() ? "?" : short_name(frame.function)),
                    printable(describe_place(&frame)), printable(frame.source)});
  }
  return rows;
}

std::string render_stacks(const Finding& finding, const TextStyle& style) {
  std::vector<std::pair<std::string, std::vector<Row>>> stacks;
  std::size_t function_width = 0;
  std::size_t place_width = 0;
  for (const TitledStack& entry : stacks_of(finding)) {
    for (const Row& row : stacks.emplace_back(entry.title, rows_of(*entry.stack)).second) {
      function_width = std::max(function_width, std::min(row.function.size(), kWidestColumn));
      place_width = std::max(place_width, std::min(row.place.size(), kWidestColumn));
    }
  }
  std::string text;
  for (const auto& [title, rows] : stacks) {
    text += fmt::format("  {}\n", title);
    for (const Row& row : rows) {
      const std::string place =
          row.source.empty() ? row.place : fmt::format("{:<{}}   ", row.place, place_width);
      text += row.place.empty() ? fmt::format("    {}\n", row.function)
                                : fmt::format("    {:<{}}   {}{}\n", row.function, function_width,
                                              paint(place, "36", style), row.source);
    }
  }
  return text;
}

std::string render_holders(const std::vector<Holder>& holders) {
  if (holders.empty()) return {};
  std::string text = "  held by\n";
  std::map<std::string, std::uint64_t> by_owner;
  std::vector<Unlabelled> sites;
  for (const Holder& holder : holders) {
    by_owner[holder.owner] += holder.bytes;
    if (sites.size() < kMostListed) sites.push_back({holder.stack});
  }
  for (std::size_t i = 0; const Frames& label : label_sites(sites)) {
    const Holder& holder = holders[i++];
    text += fmt::format("    {:>10}{}   {}\n", format_bytes(holder.bytes),
                        holder.count != 0 ? " in " + counted(holder.count, "block") : "",
                        printable(describe_label(label)));
  }
  std::vector<std::string> owners;
  owners.reserve(by_owner.size());
  for (const auto& [owner, bytes] : by_owner) {
    owners.push_back(fmt::format("{} {}", printable(owner), format_bytes(bytes)));
  }
  return fmt::format("{}  by library: {}\n", text, join(owners, ", "));
}

// The findings to print, and lines for those that are left out.
std::pair<std::vector<const Finding*>, std::string> select(const Report& report,
                                                           const TextStyle& style) {
  std::vector<const Finding*> chosen;
  std::map<Kind, std::size_t> notes;
  std::size_t shown = 0;
  for (const Finding& finding : report.findings) {
    if (style.follows_tests && finding.is_shown && finding.severity <= *style.follows_tests) {
      ++shown;
      continue;
    }
    const bool is_surplus = finding.severity == Severity::note && finding.kind != Kind::cached &&
                            ++notes[finding.kind] > kMostListed;
    if (!is_surplus && (style.most_findings == 0 || chosen.size() < style.most_findings)) {
      chosen.push_back(&finding);
    }
  }
  std::string rest;
  if (shown != 0) {
    rest = fmt::format("printed above, with the tests: {}\n", counted(shown, "finding"));
  }
  if (const std::size_t left_out = report.findings.size() - chosen.size() - shown) {
    rest += fmt::format("not printed: {}; --json and --html have all\n",
                        counted(left_out, "more finding"));
  }
  return {chosen, rest};
}

std::string render_tail(const Report& report) {
  std::string text;
  for (const SuppressionUse& use : report.suppressions) {
    const std::string effect =
        use.findings == 0 ? "unused suppression"
                          : fmt::format("suppressed {} ({}, {})", counted(use.findings, "finding"),
                                        counted(use.count, "time"), format_bytes(use.bytes));
    text += printable(fmt::format("{}: {}: {}", effect, use.place, use.text)) + "\n";
  }
  std::vector<std::string> peaks;
  for (const auto& [rank, bytes] : peak_by_rank(report)) {
    peaks.push_back(fmt::format("{}: {}", rank, format_bytes(bytes)));
  }
  if (!peaks.empty()) text += fmt::format("peak memory by rank: {}\n", join(peaks, ", "));
  for (const std::string& notice : notices_of(report)) {
    text += fmt::format("cuguard: {}\n", printable(notice));
  }
  return text;
}

// CTest takes any "== Xy" in a line for a defect, so no line but a finding's first may have one.
std::string as_detail(std::string_view text) {
  std::string result;
  for (const std::string_view line : split(text, "\n")) {
    std::string safe(line);
    while (contains(safe, "== ")) safe = replace_all(safe, "== ", "==");
    if (!line.empty()) result += fmt::format("=========     {}\n", safe);
  }
  return result;
}

std::string defect_line(const Finding& finding) {
  if (finding.kind == Kind::leak) {
    return fmt::format("========= Leaked {} bytes at exit\n", finding.bytes);
  }
  std::string name = replace_all(name_of(finding.kind), "-", " ");
  name[0] = static_cast<char>(name[0] - 'a' + 'A');
  return fmt::format("========= {}\n", name);
}

}  // namespace

std::string render_finding(const Finding& finding, const TextStyle& style) {
  constexpr std::array<std::string_view, 3> kColours{"1;31", "1;33", "1;34"};
  std::string text =
      fmt::format("{} {}",
                  paint(fmt::format("{}: {}:", name_of(finding.severity), name_of(finding.kind)),
                        kColours.at(static_cast<std::size_t>(finding.severity)), style),
                  paint(printable(finding.message), "1", style));
  if (finding.count > 1 && !finding.is_about_a_site()) {
    text += fmt::format(" ({} times)", finding.count);
  }
  text += "\n";
  if (finding.kind == Kind::cached) return text;
  if (!finding.ranks.empty()) {
    text += fmt::format("{}{}\n", finding.ranks.size() == 1 ? "  on rank " : "  on ranks ",
                        describe_ranks(finding.ranks));
  }
  text += render_stacks(finding, style) + render_holders(finding.holders);
  for (std::size_t i = 1; i < finding.failed_at.size(); ++i) {
    text += fmt::format("  also after a failure at {}\n",
                        printable(describe_place(finding.failed_at[i]->top())));
  }
  if (!finding.fix.empty()) {
    text += fmt::format("  {} {}\n", paint("fix:", "1;32", style), printable(finding.fix));
  }
  return text;
}

std::string render_text(const Report& report, const TextStyle& style) {
  const auto [findings, left_out] = select(report, style);
  std::string text;
  for (const Finding* finding : findings) text += render_finding(*finding, style) + "\n";
  return fmt::format("{}{}{}{}\n", text, left_out, render_tail(report),
                     paint("cuguard: " + printable(summarize(report)), "1", style));
}

std::string render_for_ctest(const Report& report, const TextStyle& style, Severity severity) {
  const auto [findings, left_out] = select(report, style);
  std::string text = "========= CUGUARD\n";
  for (const Finding* finding : findings) {
    if (finding->severity <= severity) text += defect_line(*finding);
    text += as_detail(render_finding(*finding));
  }
  if (!report.gap.empty()) text += "========= Incomplete run\n";
  return fmt::format("{}{}========= ERROR SUMMARY: {}\n", text,
                     as_detail(fmt::format("{}{}cuguard: {}", left_out, render_tail(report),
                                           printable(summarize(report)))),
                     counted(report.count(Severity::error), "error"));
}

}  // namespace cuguard::report
