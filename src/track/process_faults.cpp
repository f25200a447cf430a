#include "track/process_faults.hpp"

#include <fmt/core.h>

#include "text/strings.hpp"

namespace cuguard::track {

void ProcessFaults::note_launch(const Kernel& kernel) {
  constexpr auto kRelaxed = std::memory_order_relaxed;
  const unsigned newest = newest_.load(kRelaxed);
  if (last_kernels_[newest].load(kRelaxed) == &kernel) return;
  const unsigned next = (newest + 1) % last_kernels_.size();
  last_kernels_[next].store(&kernel, std::memory_order_release);
  newest_.store(next, kRelaxed);
}

void ProcessFaults::add_suspect(Finding finding, std::uint64_t stream) {
  constexpr std::size_t kMostSuspects = 256;
  const auto suspects = suspects_.lock();
  if (suspects->cleared.contains(finding.stack())) return;
  if (suspects->waiting.size() == kMostSuspects) suspects->waiting.pop_front();
  suspects->waiting.push_back({std::move(finding), stream});
  has_suspects_ = true;
}

void ProcessFaults::clear_suspects(std::optional<std::uint64_t> stream) {
  if (!has_suspects_) return;
  const auto suspects = suspects_.lock();
  std::erase_if(suspects->waiting, [&](const Suspect& suspect) {
    if (stream && suspect.stream != *stream) return false;
    suspects->cleared.insert(suspect.finding.stack());
    return true;
  });
  has_suspects_ = !suspects->waiting.empty();
}

void ProcessFaults::note_idle_device() {
  if (has_cause_) has_cause_ = false;
  clear_suspects(std::nullopt);
}

void ProcessFaults::note_idle_stream(std::uint64_t stream) { clear_suspects(stream); }

Finding ProcessFaults::describe_last_launches(std::string_view api, std::string_view error) const {
  Finding finding(Kind::api_error, fmt::format("the GPU faulted: {} returned {}", api, error),
                  "cuguard saw no bad pointer, so look for an index out of range or a failed "
                  "assertion; compute-sanitizer finds the line inside a kernel");
  std::vector<std::string> names;
  for (unsigned age = 0; age < last_kernels_.size(); ++age) {
    const Kernel* kernel = last_kernels_[(newest_ - age) % last_kernels_.size()];
    if (kernel == nullptr) break;
    if (age == 0) finding.with(Role::launched, kernel->launched_at);
    names.push_back(kernel->name);
  }
  if (!names.empty()) {
    finding.with(Fact::message,
                 std::string(finding.facts.text(Fact::message)) +
                     "; the last kernels launched, newest first: " + join(names, ", "));
  }
  return finding;
}

std::optional<Finding> ProcessFaults::note_fault(std::string_view api, std::string_view error,
                                                 bool is_bad_address) {
  if (is_dead_.exchange(true) || has_cause_) return std::nullopt;
  const auto suspects = suspects_.lock();
  if (!is_bad_address || suspects->waiting.empty()) return describe_last_launches(api, error);
  Finding finding = suspects->waiting.back().finding;
  finding.with(Fact::message, std::string(finding.facts.text(Fact::message)) +
                                  fmt::format("; the GPU then faulted ({})", error));
  return finding;
}

void ProcessFaults::note_reset() {
  suspects_->waiting.clear();
  has_cause_ = false;
  is_dead_ = false;
}

}  // namespace cuguard::track
