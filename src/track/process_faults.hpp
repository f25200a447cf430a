// Explains a GPU fault, which CUDA reports later than it happened and then at every call.
#pragma once

#include <array>
#include <atomic>
#include <deque>
#include <optional>
#include <set>

#include "os/locked.hpp"
#include "track/kernel.hpp"

namespace cuguard::track {

// Thread-safe. With no suspect waiting, launches and syncs take no lock.
class ProcessFaults {
 public:
  void note_launch(const Kernel& kernel);

  // `finding` becomes the error if the GPU gives an illegal address before `stream` is next idle.
  void add_suspect(Finding finding, std::uint64_t stream);

  // An error was reported that may well make the GPU fault.
  void note_cause() { has_cause_ = true; }

  void note_idle_device();
  void note_idle_stream(std::uint64_t stream);

  // The context is dead. Gives a finding the first time, unless a reported error explains it.
  std::optional<Finding> note_fault(std::string_view api, std::string_view error,
                                    bool is_bad_address);

  void note_reset();
  [[nodiscard]] bool is_dead() const { return is_dead_; }

 private:
  struct Suspect {
    Finding finding;
    std::uint64_t stream;
  };
  struct Suspects {
    std::deque<Suspect> waiting;
    std::set<StackId> cleared;  // Launches whose doubtful pointer has proved harmless before.
  };

  void clear_suspects(std::optional<std::uint64_t> stream);
  Finding describe_last_launches(std::string_view api, std::string_view error) const;

  Locked<Suspects> suspects_;
  std::atomic<bool> has_suspects_ = false;
  std::atomic<bool> has_cause_ = false;
  std::atomic<bool> is_dead_ = false;
  std::array<std::atomic<const Kernel*>, 4> last_kernels_{};
  std::atomic<unsigned> newest_ = 0;
};

}  // namespace cuguard::track
