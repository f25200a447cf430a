// SARIF 2.1.0, which code-review tools show beside the lines of a change.

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <unordered_map>

#include "report/json.hpp"
#include "report/phrases.hpp"
#include "report/renderers.hpp"
#include "report/stable_names.hpp"
#include "text/hash.hpp"
#include "text/strings.hpp"

namespace cuguard::report {
namespace {

namespace fs = std::filesystem;

// A `stacks` property cannot refer to a frame, so it repeats each in full: 10 kB for a deep stack.
constexpr std::size_t kResultsWithStacks = 200;

std::string to_uri(const std::string& path) {
  std::string uri;
  for (const unsigned char letter : path) {
    const bool is_plain = std::isalnum(letter) != 0 || letter == '/' || letter == '.' ||
                          letter == '-' || letter == '_' || letter == '~';
    uri += is_plain ? std::string(1, static_cast<char>(letter)) : fmt::format("%{:02X}", letter);
  }
  return uri;
}

// In a SARIF message, brackets make a link and braces a placeholder.
Json message(std::string_view text) {
  std::string escaped;
  for (const char letter : text) {
    if (letter == '\\' || letter == '[' || letter == ']') escaped += '\\';
    if (letter == '{' || letter == '}') escaped += letter;
    escaped += letter;
  }
  return {{"text", std::move(escaped)}};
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
  Locations(const fs::path& root, std::string program)
      : root_(fs::weakly_canonical(fs::absolute(root))), program_(std::move(program)) {}

  [[nodiscard]] std::string root_uri() const { return "file://" + to_uri((root_ / "").string()); }

  [[nodiscard]] Json of(const Frame& frame) const {
    Json location = Json::object();
    if (!frame.function.empty()) {
      location["logicalLocations"] = {{{"fullyQualifiedName", frame.function}}};
    }
    if (frame.line == 0) return location;
    location["physicalLocation"] = {{"artifactLocation", artifact(frame.file)},
                                    {"region", {{"startLine", frame.line}}}};
    return location;
  }

  // A finding shows on a pull request only at a file of the repository.
  [[nodiscard]] Json of(const Stack& stack) const {
    for (const Frame* frame : stack.shown) {
      if (frame->line != 0 && !inside_root(frame->file).empty()) return of(*frame);
    }
    const Frame* top = stack.top();
    Json location = top != nullptr ? of(*top) : Json::object();
    // GitHub refuses a whole file for one result that is in no artifact.
    if (!location.contains("physicalLocation")) {
      const bool has_binary = top != nullptr && top->module.starts_with('/');
      location["physicalLocation"]["artifactLocation"] =
          artifact(has_binary ? top->module : program_);
    }
    return location;
  }

 private:
  [[nodiscard]] Json artifact(const std::string& file) const {
    const std::string relative = inside_root(file);
    if (relative.empty() && file.starts_with('/')) return {{"uri", "file://" + to_uri(file)}};
    return {{"uri", to_uri(relative.empty() ? file : relative)}, {"uriBaseId", "%SRCROOT%"}};
  }

  [[nodiscard]] std::string inside_root(const std::string& file) const {
    const auto [entry, is_new] = relative_.try_emplace(file);
    std::error_code ignored;
    const fs::path relative =
        is_new ? fs::weakly_canonical(file, ignored).lexically_relative(root_) : "";
    if (!relative.empty() && *relative.begin() != "..") entry->second = relative;
    return entry->second;
  }

  fs::path root_;
  std::string program_;
  mutable std::map<std::string, std::string> relative_;
};

// The run's `threadFlowLocations`, which has each frame once.
class SharedFrames {
 public:
  explicit SharedFrames(const Locations& locations) : locations_(locations) {}

  Json indexes_of(const Stack& stack) {
    Json indexes = Json::array();
    for (const Frame* frame : stack.shown) indexes.push_back(index_of(frame));
    return indexes;
  }

  Json copies_of(const Stack& stack) {
    Json copies = Json::array();
    for (const Frame* frame : stack.shown) copies.push_back(frames_[index_of(frame)]);
    return copies;
  }

  Json take() { return std::move(frames_); }

 private:
  std::size_t index_of(const Frame* frame) {
    if (const auto known = by_frame_.find(frame); known != by_frame_.end()) return known->second;
    // Frames that differ only in their offsets are one here, and SARIF allows no two alike.
    Json json{{"location", locations_.of(*frame)}, {"module", frame->module}};
    const auto [entry, is_new] = by_text_.try_emplace(dump(json), frames_.size());
    if (is_new) frames_.push_back(std::move(json));
    return by_frame_[frame] = entry->second;
  }

  const Locations& locations_;
  std::unordered_map<const Frame*, std::size_t> by_frame_;
  std::unordered_map<std::string, std::size_t> by_text_;
  Json frames_ = Json::array();
};

std::string program_of(const Report& report) {
  const std::string command = report.processes.empty() ? "" : report.processes[0].command;
  return command.empty() || command[0] == ' ' ? "." : command.substr(0, command.find(' '));
}

// Inside the kernel if its lines are known, else at the call, else at the largest holder.
const Stack& stack_to_show(const Finding& finding) {
  const Stack& in_kernel = finding.stack_of(Role::kernel);
  const bool has_own = !finding.stack->shown.empty();
  if (!in_kernel.shown.empty() && (in_kernel.top()->line != 0 || !has_own)) return in_kernel;
  return has_own || finding.holders.empty() ? *finding.stack : *finding.holders[0].stack;
}

Json result_of(const Finding& finding, const Locations& locations, SharedFrames& frames,
               bool has_stacks) {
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
  const Stack& shown = stack_to_show(finding);
  result["locations"].push_back(locations.of(shown));
  for (const TitledStack& entry : stacks_of(finding)) {
    if (entry.stack != &shown || (entry.field != "stack" && entry.field != "kernel_stack")) {
      Json location = locations.of(*entry.stack);
      location["message"] = message(entry.title);
      location["id"] = result["relatedLocations"].size();
      result["relatedLocations"].push_back(std::move(location));
    }
    // Not in `codeFlows`: GitHub does not show a result whose code flow has an index.
    result["properties"]["frames"][std::string(entry.field)] = frames.indexes_of(*entry.stack);
    if (!has_stacks) continue;
    Json stack{{"message", message(entry.title)}, {"frames", frames.copies_of(*entry.stack)}};
    // Both sides of a race may be in one launch of a graph.
    Json& stacks = result["stacks"];
    if (std::find(stacks.begin(), stacks.end(), stack) == stacks.end()) {
      stacks.push_back(std::move(stack));
    }
  }
  return result;
}

}  // namespace

std::string render_sarif(const Report& report, const std::string& source_root) {
  const Locations locations(source_root.empty() ? find_root(report) : fs::path(source_root),
                            program_of(report));
  SharedFrames frames(locations);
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
      results.push_back(result_of(finding, locations, frames, results.size() < kResultsWithStacks));
    }
  }
  Json log{{"$schema", "https://json.schemastore.org/sarif-2.1.0.json"}, {"version", "2.1.0"}};
  Json& run = log["runs"][0];
  run["tool"]["driver"] = {
      {"name", "cuguard"}, {"version", CUGUARD_VERSION}, {"rules", std::move(rules)}};
  run["originalUriBaseIds"]["%SRCROOT%"]["uri"] = locations.root_uri();
  run["threadFlowLocations"] = frames.take();
  run["results"] = std::move(results);
  return dump(log) + "\n";
}

}  // namespace cuguard::report
