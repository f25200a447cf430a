// One context's mailbox, from the host's side.
#pragma once

#include <atomic>
#include <vector>

#include "checks/state.hpp"
#include "device_code/twin/mailbox.hpp"

namespace cuguard::checks {

// Its memory is cuguard's own, and so can be read whatever becomes of the context. It then serves
// the next one. One thread at a time may take records or list blocks.
class Post {
 public:
  Post();
  Post(const Post&) = delete;
  Post& operator=(const Post&) = delete;
  ~Post();

  // For the current context. Returns whether the driver allows it.
  bool open(State& state, ContextId id);
  [[nodiscard]] std::uint64_t device_address() const { return device_address_; }

  [[nodiscard]] bool has_news() const {
    return std::atomic_ref(mailbox_->has_news).load(std::memory_order_acquire) != 0;
  }
  // A fault may stop a thread between its record and the news of it.
  void expect_news() { std::atomic_ref(mailbox_->has_news) = 1; }
  // Those that are new.
  std::vector<twin::Record> take_records();

  void list_blocks(State& state);

  std::atomic<ContextId> context = 0;   // Zero while it serves none.
  std::atomic<bool> is_in_use = false;  // A twin was launched since cuguard last waited.
  Post* next = nullptr;

 private:
  twin::Mailbox* mailbox_;
  std::uint64_t device_address_ = 0;
  decltype(twin::Mailbox::records) seen_{};  // Clearing the mailbox could lose a record.
  std::optional<std::uint64_t> listed_at_;
};

}  // namespace cuguard::checks
