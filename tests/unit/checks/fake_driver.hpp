// A driver with two devices, whose state tests read and set.
#pragma once

#include <map>
#include <mutex>
#include <set>
#include <thread>
#include <utility>

#include "checks/fake_code.hpp"
#include "driver/driver.hpp"
#include "model/status.hpp"
#include "text/bytes.hpp"

namespace cuguard::test {

inline constexpr std::uint64_t kDeviceMemory = 0x7000'0000'0000;
inline constexpr std::uint64_t kHostMemory = 0x5000'0000'0000;

// Odd contexts are on the device 0, and even ones on the device 1.
class FakeDriver final : public driver::Driver {
 public:
  struct Block {
    std::uint64_t size = 0;
    std::map<std::uint64_t, char> bytes = {};  // By address.
    bool is_reservation = false;
  };

  FakeDriver() { contexts = {1}; }

  // The program's side. Like a real driver, it gives the lowest address that is free.

  Status allocate(std::uint64_t size, std::uint64_t& address) {
    const std::lock_guard lock(mutex_);
    if (size > capacity - used()) return status::out_of_memory;
    const std::uint64_t alignment = size > kPage ? kPage : 512;
    address = kDeviceMemory;
    for (const auto& [start, block] : blocks) {
      if (address + size <= start) break;
      address = round_up(start + block.size, alignment);
    }
    blocks[address].size = size;
    return status::success;
  }

  Status free(std::uint64_t address) {
    const std::lock_guard lock(mutex_);
    if (!blocks.contains(address) || blocks.at(address).is_reservation) {
      return status::invalid_value;
    }
    blocks.erase(address);
    return status::success;
  }

  // As a kernel would.
  void write(std::uint64_t address, std::size_t size) { fill(address, 1, size, 0); }

  // cuguard's side.

  ContextId current_context() override { return contexts.empty() ? 1 : contexts.back(); }
  int current_device() override { return static_cast<int>((current_context() + 1) % 2); }
  ContextId context_of(StreamId stream) override {
    return stream_contexts.contains(stream) ? stream_contexts.at(stream) : current_context();
  }
  ContextId primary_context(int device) override { return device + 1; }
  ContextId context_of_green(std::uint64_t green) override { return green; }
  bool push_context(ContextId context) override { return contexts.emplace_back(context) != 0; }
  void pop_context() override { contexts.pop_back(); }
  bool has(driver::Feature feature) override { return features.contains(feature); }
  bool lacks(DriverNeed need) override { return unmet.contains(need); }

  bool synchronize() override {
    interrupt(while_syncing);
    const std::lock_guard lock(mutex_);
    ++syncs;
    return fault() == status::success;
  }
  bool becomes_idle_within(std::chrono::milliseconds /*patience*/) override {
    return fault() == status::success && running.empty();
  }
  Status fault() override {
    if (quiet_polls > 0 && quiet_polls-- > 0) return status::success;
    return faulted.contains(current_context()) ? fault_status : status::success;
  }
  driver::Mark mark(StreamId stream) override {
    return stream != 0 || lacks(DriverNeed::last_look) ? stream : kAllStreams;
  }
  bool is_past(driver::Mark mark) override {
    return mark == kAllStreams ? running.empty() : mark != 0 && !running.contains(mark);
  }
  void forget(driver::Mark /*mark*/) override {}
  bool is_non_blocking(StreamId stream) override { return !blocking.contains(stream); }
  NodeOfGraph last_captured(StreamId /*stream*/) override { return {}; }
  bool is_capturing(StreamId stream) override { return capturing.contains(stream); }

  Where probe(std::uint64_t address) override {
    const std::lock_guard lock(mutex_);
    if (probed) return *probed;
    if (address < kDeviceMemory) return Where::pageable;
    const Block* block = find(address);
    return block != nullptr && !block->is_reservation ? Where::device : Where::nowhere;
  }
  std::uint64_t end_of_allocation(std::uint64_t address) override {
    return address + blocks.at(address).size;
  }
  std::optional<driver::MemoryInfo> memory_info() override {
    const std::lock_guard lock(mutex_);
    return driver::MemoryInfo{capacity - used(), capacity};
  }
  std::optional<driver::PoolUsage> pool_usage(int /*device*/, std::uint64_t pool) override {
    return driver::PoolUsage{pool, 0, 0};
  }

  bool fill(std::uint64_t address, char value, std::size_t size, StreamId /*stream*/) override {
    const std::lock_guard lock(mutex_);
    for (std::uint64_t at = address; at < address + size; ++at) {
      if (Block* block = find(at)) block->bytes[at] = value;
    }
    return true;
  }
  bool fill_words(std::uint64_t address, std::uint32_t word, std::size_t count,
                  StreamId stream) override {
    for (std::size_t i = 0; i < 4 * count; ++i) {
      fill(address + i, static_cast<char>(word >> i % 4 * 8), 1, stream);
    }
    return true;
  }
  std::string read(std::uint64_t address, std::size_t size, driver::Waiting /*waiting*/) override {
    const std::lock_guard lock(mutex_);
    std::string bytes;
    for (Block* block = find(address); block != nullptr && bytes.size() < size;) {
      bytes += block->bytes[address++];
    }
    return bytes;
  }

  void release(std::uint64_t address, Releaser /*releaser*/) override {
    interrupt(while_releasing);
    free(address);
  }
  void release_idle(std::uint64_t address) override { free(address); }
  bool reserve(std::uint64_t address, std::uint64_t size) override {
    return blocks.emplace(address, Block{size, {}, true}).second;
  }
  void unreserve(std::uint64_t address, std::uint64_t /*size*/) override { blocks.erase(address); }
  void despite_captures(const std::function<void()>& work) override { work(); }

  driver::Code& code() override { return device_code; }
  std::optional<driver::KernelLayout> layout_of(std::uint64_t kernel) override {
    return kernels.contains(kernel) ? std::optional(kernels.at(kernel)) : std::nullopt;
  }
  std::vector<GraphNode> nodes_of(std::uint64_t /*graph*/) override { return nodes; }
  bool write_word(std::uint64_t address, std::uint32_t word, StreamId /*stream*/) override {
    queued_words.emplace_back(reinterpret_cast<std::uint32_t*>(address), word);
    return true;
  }

  std::string_view start_dumps(const std::string& path) override {
    dump_path = path;
    return {};
  }
  void stop_dumps() override { dump_path.clear(); }
  void await_end_of_dump() override { is_dumping = false; }

  std::string name_of(Status status) override { return "E" + std::to_string(status); }

  void listen(void (*listener)(std::string_view)) override { log = listener; }

  static inline thread_local std::vector<ContextId> contexts;
  void (*log)(std::string_view) = nullptr;
  std::set<StreamId> running;
  std::optional<Where> probed;  // For any address.

  std::uint64_t capacity = std::uint64_t{1} << 30;
  std::map<std::uint64_t, Block> blocks;
  std::map<StreamId, ContextId> stream_contexts;
  std::set<StreamId> blocking;
  std::set<StreamId> capturing;
  std::set<ContextId> faulted;
  Status fault_status = status::illegal_address;
  int quiet_polls = 0;  // Before it admits to a fault.
  std::string dump_path;
  bool is_dumping = false;
  std::vector<std::pair<std::uint32_t*, std::uint32_t>> queued_words;
  std::set<driver::Feature> features;
  std::set<DriverNeed> unmet;
  std::map<std::uint64_t, driver::KernelLayout> kernels;
  FakeCode device_code;
  std::vector<GraphNode>& nodes = device_code.nodes;
  int syncs = 0;

  // Each runs once, on another thread, while the call waits.
  std::function<void()> while_syncing;
  std::function<void()> while_releasing;

  static void interrupt(std::function<void()>& work) {
    if (work) std::thread(std::exchange(work, nullptr)).join();
  }

 private:
  static constexpr driver::Mark kAllStreams = UINT64_MAX;
  static constexpr std::uint64_t kPage = std::uint64_t{2} << 20;

  Block* find(std::uint64_t address) {
    const auto after = blocks.upper_bound(address);
    if (after == blocks.begin()) return nullptr;
    auto& [start, block] = *std::prev(after);
    return address - start < block.size ? &block : nullptr;
  }

  [[nodiscard]] std::uint64_t used() const {
    std::uint64_t bytes = 0;
    for (const auto& [address, block] : blocks) bytes += block.is_reservation ? 0 : block.size;
    return bytes;
  }

  std::mutex mutex_;
};

}  // namespace cuguard::test
