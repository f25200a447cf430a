// What may explain a fault in one context. CUDA tells of a fault later than it happened, and then
// at every call.
#pragma once

#include <array>
#include <atomic>
#include <deque>
#include <optional>
#include <set>

#include "model/operands.hpp"
#include "os/locked.hpp"
#include "track/kernel.hpp"

namespace cuguard::track {

// Thread-safe. With no suspect waiting, launches and syncs take no lock.
class Faults {
 public:
  void note_launch(const Kernel& kernel) {
    if (last_kernels_[newest_.load(std::memory_order_relaxed)].load(std::memory_order_relaxed) !=
        &kernel) {
      note_other_kernel(kernel);
    }
  }

  // Newest first.
  [[nodiscard]] std::vector<const Kernel*> last_kernels() const;

  // `finding` becomes the error if the GPU gives an illegal address before `stream` is next idle.
  void add_suspect(Finding finding, StreamId stream);
  [[nodiscard]] bool has_suspects() const { return has_suspects_; }
  std::optional<Finding> last_suspect();

  // An error was reported that may well make the GPU fault.
  void note_cause() { has_cause_ = true; }
  [[nodiscard]] bool has_cause() const { return has_cause_; }

  // Whether kernels may have run since the context was last known to be idle.
  [[nodiscard]] bool is_busy() const { return is_busy_.load(std::memory_order_relaxed); }
  void note_busy() { is_busy_ = true; }

  void note_idle();
  void note_idle(StreamId stream) { clear_suspects(stream); }

  void note_dead() { is_dead_ = true; }
  [[nodiscard]] bool is_dead() const { return is_dead_; }

  // The dead context has left the program without a block or an object that it asked for.
  void note_refusal() { has_refused_ = true; }
  [[nodiscard]] bool has_refused() const { return has_refused_; }

  void reset();

 private:
  struct Suspect {
    Finding finding;
    StreamId stream;
  };
  struct Suspects {
    std::deque<Suspect> waiting;
    std::set<StackId> cleared;  // Launches whose doubtful pointer has proved harmless before.
  };

  void note_other_kernel(const Kernel& kernel);
  void clear_suspects(std::optional<StreamId> stream);

  std::array<std::atomic<const Kernel*>, 4> last_kernels_{};
  std::atomic<unsigned> newest_ = 0;
  std::atomic<bool> has_suspects_ = false;
  std::atomic<bool> has_cause_ = false;
  std::atomic<bool> is_busy_ = false;
  std::atomic<bool> is_dead_ = false;
  std::atomic<bool> has_refused_ = false;
  Locked<Suspects> suspects_;
};

}  // namespace cuguard::track
