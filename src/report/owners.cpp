#include "report/owners.hpp"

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
  std::vector<Rule> rules;
  for (const std::string_view line : split(kText, "\n")) {
    if (line.empty() || line.starts_with('#')) continue;
    const std::size_t space = line.find(' ');
    rules.push_back({line.substr(0, space), trim(line.substr(space))});
  }
  return rules;
}

std::string_view rule_for(const Frame& frame) {
  static const std::vector<Rule> kRules = read_rules();
  for (const Rule& rule : kRules) {
    if (matches_glob(rule.pattern, frame.module == "python" ? frame.file : frame.module)) {
      return rule.owner;
    }
  }
  return {};
}

}  // namespace

Owner caller_in(const Frames& frames) {
  for (const Frame* frame : frames) {
    const std::string_view owner = rule_for(*frame);
    if (owner == "-" || (owner.empty() && is_plumbing(*frame))) continue;
    if (!owner.empty()) return {std::string(owner), true};
    return {std::string(file_name_of(frame->module == "python" ? frame->file : frame->module)),
            false};
  }
  return {};
}

Owner owner_of(const Stack& stack, cuguard::Holder holder, std::string_view call) {
  if (holder != cuguard::Holder::library && holder != cuguard::Holder::handle) return stack.caller;
  std::string_view vendor = api::api_of(call).vendor;
  for (std::size_t i = 0; vendor.empty() && i < stack.all.size(); ++i) {
    vendor = vendor_of_module(stack.all[i]->module);
  }
  return {std::string(vendor.empty() ? "a CUDA library" : vendor), true};
}

}  // namespace cuguard::report
