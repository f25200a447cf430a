#include "track/faults.hpp"

namespace cuguard::track {

void Faults::note_other_kernel(const Kernel& kernel) {
  const unsigned next = (newest_.load(std::memory_order_relaxed) + 1) % last_kernels_.size();
  last_kernels_[next].store(&kernel, std::memory_order_release);
  newest_.store(next, std::memory_order_relaxed);
}

std::vector<const Kernel*> Faults::last_kernels() const {
  std::vector<const Kernel*> kernels;
  for (unsigned age = 0; age < last_kernels_.size(); ++age) {
    const Kernel* kernel = last_kernels_[(newest_ - age) % last_kernels_.size()];
    if (kernel != nullptr) kernels.push_back(kernel);
  }
  return kernels;
}

void Faults::add_suspect(Finding finding, StreamId stream) {
  constexpr std::size_t kMostSuspects = 256;
  const auto suspects = suspects_.lock();
  if (suspects->cleared.contains(finding.stack())) return;
  if (suspects->waiting.size() == kMostSuspects) suspects->waiting.pop_front();
  suspects->waiting.push_back({std::move(finding), stream});
  has_suspects_ = true;
}

std::optional<Finding> Faults::last_suspect() {
  const auto suspects = suspects_.lock();
  if (suspects->waiting.empty()) return std::nullopt;
  return suspects->waiting.back().finding;
}

void Faults::clear_suspects(std::optional<StreamId> stream) {
  if (!has_suspects_) return;
  const auto suspects = suspects_.lock();
  std::erase_if(suspects->waiting, [&](const Suspect& suspect) {
    if (stream && suspect.stream != *stream) return false;
    suspects->cleared.insert(suspect.finding.stack());
    return true;
  });
  has_suspects_ = !suspects->waiting.empty();
}

void Faults::note_idle() {
  if (has_cause_) has_cause_ = false;
  is_busy_.store(false, std::memory_order_relaxed);
  clear_suspects(std::nullopt);
}

void Faults::reset() {
  *suspects_.lock() = {};
  for (auto& kernel : last_kernels_) kernel = nullptr;
  has_suspects_ = has_cause_ = is_busy_ = is_dead_ = has_refused_ = false;
}

}  // namespace cuguard::track
