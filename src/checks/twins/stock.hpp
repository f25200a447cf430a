// Makes and loads each kernel's twin, at its first launch in a context.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>

#include "checks/sources.hpp"
#include "checks/twins/inspector.hpp"

namespace cuguard::checks {

// Thread-safe. It tells the host of each kernel that has to do without.
class Stock {
 public:
  Stock(State& state, Inspector& inspector)
      : state_(state), inspector_(inspector), making_(state.sources->reading) {}

  // Null if the original has to run. `handle` is the program's for the kernel.
  std::shared_ptr<const Twin> loaded(ContextId context, std::uint64_t handle,
                                     const track::Kernel& kernel);
  // This does nothing that a capture forbids.
  bool can_have_twin(ContextId context, std::uint64_t handle, const track::Kernel& kernel);

  // A load waits for the kernels that run, so none may start meanwhile that waits for a later one.
  void let_loads_end() {
    if (is_loading_.load(std::memory_order_acquire)) const std::lock_guard lock(making_);
  }

  void note_new_attributes() { ++attributes_; }
  void drop_code(std::uint64_t code);
  void drop_context(ContextId context);

 private:
  enum class Stage { unknown, written, loaded, refused };

  // Only a thread that holds `making_` changes one.
  struct Entry : Twin {
    ContextId context = 0;
    std::atomic<Stage> stage = Stage::unknown;
    std::atomic<std::uint64_t> attributes = 0;  // The count at which they were copied.
    std::uint64_t code = 0;
    std::uint64_t module = 0;
    std::string ptx;  // Until it is loaded.
  };

  std::shared_ptr<Entry> entry_for(ContextId context, std::uint64_t handle);
  void write(Entry& entry, std::uint64_t handle, const track::Kernel& kernel);
  void load(Entry& entry);
  void relieve(Entry& entry, unsigned registers);
  bool becomes_idle(ContextId context);
  void note(const Entry& entry, Omission omission, std::string_view detail);
  void refuse(Entry& entry, Omission omission, std::string_view detail);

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
