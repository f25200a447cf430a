// Everything that one process holds. Keep it in a Locked.
#pragma once

#include "track/blocks.hpp"
#include "track/objects.hpp"
#include "track/sites.hpp"

namespace cuguard::track {

struct Tracker {
  explicit Tracker(SiteRecorder& recorder) : sites(recorder) {}

  // The innermost block that holds `address`.
  [[nodiscard]] Item* find(std::uint64_t address) {
    Item* inner = pooled.empty() ? nullptr : pooled.find(address);
    return inner != nullptr ? inner : blocks.find(address);
  }

  // Blocks::release, after which what a pool had carved from the block is gone too.
  Release release(std::uint64_t address, Releaser releaser, const CallSite& call,
                  bool is_under_way = false);

  // `room` is what the pool has set aside for it. Nothing is added outside device memory.
  void add_tensor(Range bytes, std::uint64_t room, SiteKey key, bool is_captured);
  void release_tensor(std::uint64_t address, const CallSite& call);

  // The serial of the newest tensor.
  [[nodiscard]] std::uint64_t last_tensor() const { return last_tensor_; }
  // Rises whenever something is released that an executable graph may use.
  [[nodiscard]] std::uint64_t releases() const { return blocks.releases() + tensors_of_graphs_; }

  void lose_context(std::uint64_t context, const CallSite& call);

  Sites sites;
  Blocks blocks{sites};
  Blocks pooled{sites};  // What pools hand out from `blocks`: the program's own, and frameworks'.
  Objects objects{sites};

 private:
  void lose_pooled(const Item& arena, const CallSite& call);
  void mark_captured(Item& segment);

  std::uint64_t last_tensor_ = 0;
  std::uint64_t tensors_of_graphs_ = 0;  // That were released.
};

}  // namespace cuguard::track
