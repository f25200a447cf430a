// All that checks ask of the CUDA driver. Tests have a fake one.
#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "driver/code.hpp"
#include "model/driver_needs.hpp"
#include "model/function.hpp"
#include "model/operands.hpp"

namespace cuguard::driver {

enum class Feature {
  pageable_access,            // With HMM, and on Grace.
  concurrent_managed_access,  // The CPU may touch managed memory while a kernel runs.
};

struct MemoryInfo {
  std::uint64_t available;
  std::uint64_t total;
  std::uint32_t identity = 0;  // See ledger::Device.
};

struct PoolUsage {
  std::uint64_t pool;
  std::uint64_t reserved;
  std::uint64_t used;
};

struct KernelLayout {
  struct Parameter {
    std::size_t offset;
    std::size_t size;
  };

  std::string symbol;
  std::vector<Parameter> parameters;
};

// A point in the work of a stream or a context. Zero is none.
using Mark = std::uint64_t;

// Whether a call of cuguard's own may wait for the program's work.
enum class Waiting { allowed, forbidden };

// A function that takes no context acts on the thread's current one. If the driver fails or is
// absent, the answer is zero, false or nothing.
class Driver {
 public:
  virtual ContextId current_context() = 0;
  virtual int current_device() = 0;
  virtual ContextId context_of(StreamId stream) = 0;
  virtual ContextId primary_context(int device) = 0;  // Zero unless it is active.
  virtual ContextId context_of_green(std::uint64_t green) = 0;
  virtual bool push_context(ContextId context) = 0;
  virtual void pop_context() = 0;
  virtual bool has(Feature feature) = 0;
  virtual bool lacks(DriverNeed need) = 0;

  virtual bool synchronize() = 0;
  // Unlike a sync, this does not hang a program that exits while a kernel runs for ever.
  virtual bool becomes_idle_within(std::chrono::milliseconds patience) = 0;
  bool becomes_idle() { return becomes_idle_within(std::chrono::seconds(1)); }
  virtual Status fault() = 0;  // Success if there has been none.
  // `stream` is zero for all of the context's.
  virtual Mark mark(StreamId stream) = 0;
  virtual bool is_past(Mark mark) = 0;
  virtual void forget(Mark mark) = 0;
  virtual bool is_non_blocking(StreamId stream) = 0;
  virtual bool is_capturing(StreamId stream) = 0;
  // One that the next node of the capture will depend on.
  virtual NodeOfGraph last_captured(StreamId stream) = 0;

  // Asks the driver, then the kernel: device, shared, pageable or nowhere. Slow.
  virtual Where probe(std::uint64_t address) = 0;
  virtual std::uint64_t end_of_allocation(std::uint64_t address) = 0;
  virtual std::optional<MemoryInfo> memory_info() = 0;
  // `pool` is zero for the device's current one.
  virtual std::optional<PoolUsage> pool_usage(int device, std::uint64_t pool) = 0;

  virtual bool fill(std::uint64_t address, char value, std::size_t size, StreamId stream) = 0;
  // With no stream, it is done on return, and has waited for none of the program's work.
  virtual bool fill_words(std::uint64_t address, std::uint32_t word, std::size_t count,
                          StreamId stream) = 0;
  // Once the work before it has ended.
  virtual bool write_word(std::uint64_t address, std::uint32_t word, StreamId stream) = 0;
  virtual std::string read(std::uint64_t address, std::size_t size, Waiting waiting) = 0;

  virtual void release(std::uint64_t address, Releaser releaser) = 0;
  // For device memory that nothing uses any more. Unlike a release, this waits for no kernel.
  virtual void release_idle(std::uint64_t address) = 0;
  // Keeps exactly these addresses from being handed out, and holds no memory.
  virtual bool reserve(std::uint64_t address, std::uint64_t size) = 0;
  virtual void unreserve(std::uint64_t address, std::uint64_t size) = 0;
  // Runs `work` in a mode in which no capture forbids this thread's calls.
  virtual void despite_captures(const std::function<void()>& work) = 0;

  virtual Code& code() = 0;
  virtual std::optional<KernelLayout> layout_of(std::uint64_t kernel) = 0;
  virtual std::vector<GraphNode> nodes_of(std::uint64_t graph) = 0;

  // A fault in a context that is made from now on leaves a small core dump, and no abort. Returns
  // why that cannot be, or nothing.
  virtual std::string_view start_dumps(const std::string& path) = 0;
  virtual void stop_dumps() = 0;
  // Call this once the error has come, and before anything is released.
  virtual void await_end_of_dump() = 0;

  virtual std::string name_of(Status status) = 0;
  // `listener` then gets the driver's reasons for failing, from inside the call that fails.
  virtual void listen(void (*listener)(std::string_view)) = 0;

 protected:
  // Not virtual, so that the real one needs no destructor and lasts through the exit handlers.
  ~Driver() = default;
};

// Makes a context the thread's current one for a while.
class ContextScope {
 public:
  ContextScope(Driver& driver, ContextId context)
      : driver_(driver),
        is_entered_(context != 0 && context == driver.current_context()),
        is_pushed_(context != 0 && !is_entered_ && driver.push_context(context)) {}
  ContextScope(const ContextScope&) = delete;
  ContextScope& operator=(const ContextScope&) = delete;
  ~ContextScope() {
    if (is_pushed_) driver_.pop_context();
  }

  [[nodiscard]] bool is_entered() const { return is_entered_ || is_pushed_; }

 private:
  Driver& driver_;
  bool is_entered_;
  bool is_pushed_;
};

}  // namespace cuguard::driver
