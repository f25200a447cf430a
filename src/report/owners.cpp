#include "report/owners.hpp"

#include <algorithm>

#include "api/names.hpp"
#include "model/vendor.hpp"
#include "report/folding.hpp"
#include "text/strings.hpp"

namespace cuguard::report {
namespace {

struct Rule {
  std::string_view owner;
  std::string_view pattern;
};

std::vector<Rule> read_rules() {
  constexpr std::string_view kText =
#include "embedded/owners.inc"
      ;
  std::vector<Rule> all;
  for (const std::string_view line : split(kText, "\n")) {
    if (line.empty() || line.starts_with('#')) continue;
    const std::size_t space = line.find(' ');
    all.push_back({line.substr(0, space), trim(line.substr(space))});
  }
  return all;
}

const std::vector<Rule>& rules() {
  static const std::vector<Rule> kRules = read_rules();
  return kRules;
}

Frames python_frames_of(const Stack& stack) {
  Frames frames = stack.all;
  std::erase_if(frames, [](const Frame* frame) { return !frame->is_python(); });
  return frames;
}

std::string_view rule_for(const Frame& frame) {
  for (const Rule& rule : rules()) {
    if (matches_glob(rule.pattern, frame.binary_or_script())) return rule.owner;
  }
  return {};
}

}  // namespace

Owner caller_in(const Frames& frames) {
  for (const Frame* frame : frames) {
    const std::string_view owner = rule_for(*frame);
    if (owner == "-" || (owner.empty() && is_plumbing(*frame))) continue;
    if (!owner.empty()) return {std::string(owner), true};
    return {std::string(file_name_of(frame->binary_or_script())), false};
  }
  return {};
}

Owner owner_of(const ledger::Ledger& ledger, const ledger::Site& site, const Stack& stack) {
  if (site.part == PoolPart::tensor) return {ledger.texts[site.framework], true};
  // A segment that a framework has from an allocator of the program's is the program's to release.
  if (site.holder != cuguard::Holder::library && site.holder != cuguard::Holder::handle) {
    return stack.caller;
  }
  std::string_view vendor = api::api_of(ledger.texts[site.api]).vendor;
  for (std::size_t i = 0; vendor.empty() && i < stack.all.size(); ++i) {
    vendor = vendor_of_module(stack.all[i]->module);
  }
  return {std::string(vendor.empty() ? "a CUDA library" : vendor), true};
}

bool is_frameworks_own(const Stack& stack) {
  return std::ranges::any_of(rules(), [&](const Rule& rule) {
    return rule.pattern.ends_with("()") && std::ranges::any_of(stack.all, [&](const Frame* frame) {
             return matches_glob(rule.pattern, frame->function + "()");
           });
  });
}

bool is_frameworks_temporary(const Stack& used, const Stack& freed) {
  return used.caller.keeps_until_exit && python_frames_of(used) == python_frames_of(freed);
}

}  // namespace cuguard::report
