#include "checks/twins/post.hpp"

#include <sys/mman.h>

namespace cuguard::checks {
namespace {

using twin::Mailbox;

// The GPU writes a record in one piece, but may do so between two reads of its parts.
twin::Record read_whole(twin::Record& record) {
  const auto read = [&] {
    return twin::Record{std::atomic_ref(record.offset), std::atomic_ref(record.code),
                        std::atomic_ref(record.thread)};
  };
  twin::Record last = read();
  while (true) {
    const twin::Record again = read();
    if (again == last) return last;
    last = again;
  }
}

}  // namespace

// The driver pins whole pages, and hides them from a forked child: they must hold nothing else.
Post::Post()
    : mailbox_(static_cast<Mailbox*>(mmap(nullptr, sizeof(Mailbox), PROT_READ | PROT_WRITE,
                                          MAP_PRIVATE | MAP_ANONYMOUS, -1, 0))) {}

Post::~Post() { munmap(mailbox_, sizeof(Mailbox)); }

bool Post::open(State& state, ContextId id) {
  if (mailbox_ == MAP_FAILED) return false;
  const bool has_blocks = state.settings.kernels == KernelChecks::all;
  device_address_ = state.driver.code().share(
      mailbox_, has_blocks ? sizeof(Mailbox) : offsetof(Mailbox, block_count));
  if (device_address_ != 0) context = id;
  return device_address_ != 0;
}

std::vector<twin::Record> Post::take_records() {
  std::vector<twin::Record> records;
  if (std::atomic_ref(mailbox_->has_news).exchange(0) == 0) return records;
  for (std::size_t i = 0; i < seen_.size(); ++i) {
    if (std::atomic_ref(mailbox_->records[i].code).load(std::memory_order_relaxed) == 0) continue;
    const twin::Record record = read_whole(mailbox_->records[i]);
    if (std::exchange(seen_[i], record) != record) records.push_back(record);
  }
  return records;
}

void Post::list_blocks(State& state) {
  const auto tracker = state.tracker.lock();
  if (std::exchange(listed_at_, tracker->sites.moment()) == tracker->sites.moment()) return;
  std::vector<Mailbox::Block> blocks;
  const auto add = [&](const track::Item& item) {
    const bool goes_on = may_span_blocks(item.resource().space) && !blocks.empty() &&
                         blocks.back().end == item.address;
    if (!goes_on) blocks.push_back({item.address, 0});
    blocks.back().end = item.end();
  };
  for (const track::Item* block : tracker->blocks.overlapping(0, UINT64_MAX)) {
    if (!block->is_live()) continue;
    // Tensors come and go while kernels that use them are queued, so their segments stand for them.
    auto pieces = tracker->pooled.overlapping(block->address, block->end());
    std::erase_if(pieces, [](const track::Item* piece) { return piece->is_tensor(); });
    if (pieces.empty()) add(*block);
    for (const track::Item* piece : pieces) {
      if (piece->is_live()) add(*piece);
    }
  }
  const bool fits = blocks.size() <= Mailbox::kMostBlocks;
  if (fits) std::ranges::copy(blocks, mailbox_->blocks.begin());
  std::atomic_ref(mailbox_->block_count) = fits ? blocks.size() : Mailbox::kAnyAddress;
}

}  // namespace cuguard::checks
