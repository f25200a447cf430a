// Reads each kernel at its first launch in a context, and loads a twin when a launch needs one.
#pragma once

#include "checks/sources.hpp"
#include "checks/twins/inspector.hpp"
#include "checks/twins/proofs.hpp"
#include "track/generation.hpp"

namespace cuguard::checks {

// Thread-safe. It tells the host of each kernel that has to do without.
class Stock {
 public:
  // Only a thread that holds `making_` changes one.
  struct Variant : Twin {
    std::uint64_t module = 0;
    std::atomic<std::uint64_t> attributes = 0;  // The count at which they were copied.
  };

  // One kernel in one context. As a twin it is never loaded, and only has the origins.
  struct Entry : Twin {
    enum class Stage { unknown, read, refused };

    ContextId context = 0;
    std::atomic<Stage> stage = Stage::unknown;
    std::atomic<bool> is_counted = false;  // As checked.
    std::uint64_t code = 0;
    std::optional<Proofs> proofs;
    Variant lean;
    Variant whole;
  };

  Stock(State& state, Inspector& inspector)
      : state_(state), inspector_(inspector), making_(state.sources->reading) {}

  // For a kernel whose launches need nothing more: whether it has nothing to check, or cannot be
  // checked. This takes no lock, and knows only what this thread has lately been told.
  [[nodiscard]] std::optional<bool> is_settled(ContextId context, std::uint64_t handle) const {
    const Settled& known = settled_for(handle);
    const bool is_it =
        known.handle == handle && known.context == context && known.generation == generation_.now();
    return is_it ? std::optional(known.is_checked) : std::nullopt;
  }
  // Null for a kernel that cannot be checked. `handle` is the program's for it. This does nothing
  // that a capture forbids.
  std::shared_ptr<Entry> entry_for(ContextId context, std::uint64_t handle,
                                   const track::Kernel& kernel);
  // Null if the original has to run.
  std::shared_ptr<const Twin> twin_of(TwinKind kind, const std::shared_ptr<Entry>& entry);

  // A load waits for the kernels that run, so none may start meanwhile that waits for a later one.
  void let_loads_end() {
    if (is_loading_.load(std::memory_order_acquire)) const std::lock_guard lock(making_);
  }

  void note_new_attributes() { ++attributes_; }
  void drop_code(std::uint64_t code);
  void drop_context(ContextId context);

 private:
  struct Settled {
    std::uint64_t handle;
    ContextId context;
    std::uint64_t generation;
    bool is_checked;
  };

  static Settled& settled_for(std::uint64_t handle) {
    return settled_[mix(0, handle) % settled_.size()];
  }

  void read(Entry& entry, std::uint64_t handle, const track::Kernel& kernel);
  // Nothing if it is refused.
  std::optional<twin::Twin> write(Entry& entry, TwinKind kind);
  void load(Entry& entry, TwinKind kind, Variant& variant);
  void relieve(Variant& variant, const std::string& ptx, unsigned registers);
  bool becomes_idle(ContextId context);
  void note(const Entry& entry, Omission omission, std::string_view detail);
  void refuse(Entry& entry, Omission omission, std::string_view detail);

  static inline constinit thread_local std::array<Settled, 8> settled_{};

  track::Generation generation_;
  State& state_;
  Inspector& inspector_;
  std::atomic<std::uint64_t> attributes_ = 1;
  std::atomic<bool> is_loading_ = false;
  Mutex<Rank::twins>& making_;
  bool is_stuck_ = false;  // The last wait for an idle context was in vain.
  Locked<boost::unordered_flat_map<std::pair<ContextId, std::uint64_t>, std::shared_ptr<Entry>>>
      entries_;
};

}  // namespace cuguard::checks
