// SARIF 2.1.0, which code-review tools show beside the lines of a change.

#include <fmt/core.h>

#include <filesystem>

#include "report/json.hpp"
#include "report/phrases.hpp"
#include "report/renderers.hpp"
#include "report/stable_names.hpp"
#include "text/hash.hpp"
#include "text/strings.hpp"

namespace cuguard::report {
namespace {

namespace fs = std::filesystem;

std::string to_uri(const std::string& path) {
  std::string uri;
  for (const unsigned char letter : path) {
    const bool is_plain = std::isalnum(letter) != 0 || letter == '/' || letter == '.' ||
                          letter == '-' || letter == '_' || letter == '~';
    uri += is_plain ? std::string(1, static_cast<char>(letter)) : fmt::format("%{:02X}", letter);
  }
  return uri;
}

// In a SARIF message, brackets make a link.
Json message(std::string_view text) {
  return {
      {"text", replace_all(replace_all(replace_all(text, "\\", "\\\\"), "[", "\\["), "]", "\\]")}};
}

fs::path repository_around(fs::path path) {
  std::error_code ignored;
  for (; path.has_relative_path(); path = path.parent_path()) {
    if (fs::exists(path / ".git", ignored)) return path;
  }
  return {};
}

// The repository of the working folder, or else that of the findings' sources, or else that folder.
fs::path find_root(const Report& report) {
  std::error_code ignored;  // The folder may have been deleted.
  const fs::path here = fs::current_path(ignored);
  fs::path root = repository_around(here);
  for (const Finding& finding : report.findings) {
    const Frame* top = finding.stack->top();
    if (top == nullptr || top->file.empty()) continue;
    if (!root.empty() && top->file.starts_with(root.string() + "/")) return root;
    if (fs::path own = repository_around(top->file); !own.empty()) return own;
  }
  return !root.empty() ? root : !here.empty() ? here : "/";
}

class Locations {
 public:
  explicit Locations(const fs::path& root) : root_(fs::weakly_canonical(fs::absolute(root))) {}

  [[nodiscard]] std::string root_uri() const { return "file://" + to_uri((root_ / "").string()); }

  [[nodiscard]] Json of(const Frame& frame) const {
    Json location = Json::object();
    if (!frame.function.empty()) {
      location["logicalLocations"] = {{{"fullyQualifiedName", frame.function}}};
    }
    if (frame.line == 0) return location;
    const std::string relative = inside_root(frame.file);
    const Json artifact = relative.empty()
                              ? Json{{"uri", "file://" + to_uri(frame.file)}}
                              : Json{{"uri", to_uri(relative)}, {"uriBaseId", "%SRCROOT%"}};
    location["physicalLocation"] = {{"artifactLocation", artifact},
                                    {"region", {{"startLine", frame.line}}}};
    return location;
  }

  // A finding shows on a pull request only at a file of the repository.
  [[nodiscard]] Json of(const Stack& stack) const {
    for (const Frame* frame : stack.shown) {
      if (frame->line != 0 && !inside_root(frame->file).empty()) return of(*frame);
    }
    return of(*stack.top());
  }

 private:
  [[nodiscard]] std::string inside_root(const std::string& file) const {
    const auto [entry, is_new] = relative_.try_emplace(file);
    std::error_code ignored;
    const fs::path relative =
        is_new ? fs::weakly_canonical(file, ignored).lexically_relative(root_) : "";
    if (!relative.empty() && *relative.begin() != "..") entry->second = relative;
    return entry->second;
  }

  fs::path root_;
  mutable std::map<std::string, std::string> relative_;
};

Json result_of(const Finding& finding, const Locations& locations) {
  const std::string fingerprint =
      fmt::format("{}{}{}{}", name_of(finding.kind), stable_signature(*finding.stack, true),
                  stable_signature(finding.stack_of(Role::kernel), true),
                  stable_signature(finding.stack_of(Role::raced), true));
  Json result{{"ruleId", name_of(finding.kind)},
              {"ruleIndex", static_cast<int>(finding.kind)},
              {"level", name_of(finding.severity)},
              {"message", message(fmt::format("{}{}{}.", finding.message,
                                              finding.fix.empty() ? "" : ". Fix: ", finding.fix))},
              {"occurrenceCount", std::max<std::uint64_t>(finding.count, 1)},
              {"partialFingerprints",
               {{"cuguardStack/v1", fmt::format("{:016x}", hash_text(fingerprint))}}}};
  for (const TitledStack& entry : stacks_of(finding)) {
    Json location = locations.of(*entry.stack);
    if (!result.contains("locations") &&
        (entry.field == "stack" || entry.field == "kernel_stack")) {
      result["locations"].push_back(std::move(location));
    } else {
      location["message"] = message(entry.title);
      result["relatedLocations"].push_back(std::move(location));
    }
    Json frames = Json::array();
    for (const Frame* frame : entry.stack->shown) {
      frames.push_back({{"location", locations.of(*frame)}, {"module", frame->module}});
    }
    result["stacks"].push_back({{"message", message(entry.title)}, {"frames", std::move(frames)}});
  }
  return result;
}

}  // namespace

std::string render_sarif(const Report& report, const std::string& source_root) {
  const Locations locations(source_root.empty() ? find_root(report) : fs::path(source_root));
  Json rules = Json::array();
  for (const KindInfo& kind : all_kinds()) {
    rules.push_back({{"id", kind.name},
                     {"shortDescription", message(replace_all(kind.name, "-", " "))},
                     {"defaultConfiguration", {{"level", name_of(kind.severity)}}}});
  }
  Json results = Json::array();
  for (const Finding& finding : report.findings) {
    // These describe the run, and are nothing to fix in a change.
    if (finding.kind != Kind::cached && finding.kind != Kind::still_live) {
      results.push_back(result_of(finding, locations));
    }
  }
  const Json run{
      {"tool",
       {{"driver",
         {{"name", "cuguard"}, {"version", CUGUARD_VERSION}, {"rules", std::move(rules)}}}}},
      {"originalUriBaseIds", {{"%SRCROOT%", {{"uri", locations.root_uri()}}}}},
      {"results", std::move(results)}};
  return dump({{"$schema", "https://json.schemastore.org/sarif-2.1.0.json"},
               {"version", "2.1.0"},
               {"runs", Json::array({run})}},
              2) +
         "\n";
}

}  // namespace cuguard::report
