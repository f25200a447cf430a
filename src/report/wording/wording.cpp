#include "report/wording/wording.hpp"

#include <fmt/format.h>

#include <array>

#include "report/wording/sentences.hpp"

namespace cuguard::wording {
namespace {

struct Row {
  Kind kind;
  std::string_view title;  // Of its own stack.
  Wording (*word)(const Finding&);
};

// clang-format off
constexpr auto kKinds = std::to_array<Row>({
    {Kind::leak,                   "allocated at",   leak},
    {Kind::double_free,            "freed again at", double_free},
    {Kind::mismatched_free,        "freed at",       mismatched_free},
    {Kind::invalid_free,           "freed at",       invalid_free},
    {Kind::use_after_free,         "used at",        use_after_free},
    {Kind::host_pointer,           "called at",      host_pointer},
    {Kind::device_pointer_on_host, "used at",        device_pointer_on_host},
    {Kind::null_argument,          "called at",      null_argument},
    {Kind::copy_direction,         "called at",      copy_direction},
    {Kind::copy_overlap,           "called at",      copy_overlap},
    {Kind::out_of_bounds,          "called at",      out_of_bounds},
    {Kind::buffer_overrun,         "found at",       buffer_overrun},
    {Kind::unset_descriptor,       "called at",      unset_descriptor},
    {Kind::handle_race,            "called at",      handle_race},
    {Kind::fork_use,               "called at",      fork_use},
    {Kind::out_of_memory,          "called at",      out_of_memory},
    {Kind::api_error,              "called at",      api_error},
    {Kind::late_free,              "freed at",       late_free},
    {Kind::cached,                 "allocated at",   cached},
    {Kind::still_live,             "allocated at",   still_live},
    {Kind::growth,                 "allocated at",   growth},
    {Kind::gpu_fault,              "found at",       gpu_fault},
    {Kind::misaligned_access,      "launched at",    kernel_access},
    {Kind::uninitialized_read,     "called at",      uninitialized_download},
    {Kind::stream_race,            "queued at",      stream_race},
    {Kind::over_budget,            "the largest holder was allocated at", over_budget},
});
// clang-format on

static_assert([] {
  for (std::size_t i = 0; i < kKinds.size(); ++i) {
    if (kKinds[i].kind != static_cast<Kind>(i)) return false;
  }
  return true;
}());

const Row& row_of(Kind kind) { return kKinds.at(static_cast<std::size_t>(kind)); }

}  // namespace

Wording put_in_words(const Finding& finding) {
  const Facts& facts = finding.facts;
  if (facts.has(Fact::message)) {
    return {std::string(facts.text(Fact::message)), std::string(facts.text(Fact::fix))};
  }
  Wording wording = facts.use() == Use::kernel_access ? kernel_access(finding)
                                                      : row_of(finding.kind).word(finding);
  if (finding.kind == Kind::use_after_free && facts.has(Fact::is_tensor)) {
    wording.fix =
        "keep a reference to the tensor until after this call: its address does not keep it alive";
  }
  if (facts.has(Fact::is_in_graph)) {
    wording.message = "in the graph that is launched, " + wording.message;
    if (facts.use() != Use::graph_code) {
      wording.fix = "keep the memory until the graph's last launch, or update the graph";
    }
  }
  if (facts.has(Fact::is_gpu_fault) && !counts_as(finding.kind, Kind::api_error)) {
    wording.message += fmt::format("; the GPU then faulted ({})", facts.text(Fact::error));
  }
  if (facts.has(Fact::unmodelled_call)) {
    wording.message +=
        fmt::format("; this may follow from {}, which the simulated device does not model",
                    facts.text(Fact::unmodelled_call));
    wording.fix = "check this part of the program on a GPU";
  }
  return wording;
}

std::string title_of(Kind kind, const Facts& facts, Role role) {
  const bool is_in_kernel = facts.use() == Use::kernel_access || facts.use() == Use::kernel_fault;
  switch (role) {
    case Role::here:
      break;
    case Role::freed:
      if (kind == Kind::buffer_overrun) return "later freed at";
      return kind == Kind::double_free ? "first freed at" : "freed at";
    case Role::allocated:
      return kind == Kind::null_argument || kind == Kind::gpu_fault ? "the allocation failed at"
                                                                    : "allocated at";
    case Role::launched:
      return is_in_kernel || kind == Kind::stream_race ? "its graph was launched at"
                                                       : "the last kernel has been launched at";
    case Role::kernel:
      return title_in_kernel(facts);
    case Role::stream:
    case Role::raced_stream:
      if (facts.has(Fact::is_within_graph)) return "it was captured on a stream made at";
      return role == Role::stream ? "stream B was made at" : "stream A was made at";
    case Role::raced:
      return "it races with";
    case Role::raced_launched:
      return "its graph was launched at";
    case Role::keeper:
      return "what points to it was made at";
  }
  return std::string(is_in_kernel ? "launched at" : row_of(kind).title);
}

}  // namespace cuguard::wording
