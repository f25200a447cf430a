#include "track/streams.hpp"

#include <sys/syscall.h>
#include <unistd.h>

#include <utility>

namespace cuguard::track {
namespace {

// No handle has this bit. The rest is the thread's id.
constexpr StreamId kOfAThread = StreamId{1} << 63;

}  // namespace

StreamId unique_id(StreamId stream) {
  if (stream != kPerThreadStream) return stream;
  // A process that is forked once this is set cannot use CUDA.
  static constinit thread_local StreamId own = 0;
  if (own == 0) own = kOfAThread | syscall(SYS_gettid);
  return own;
}

bool is_of_an_ended_thread(StreamId id) {
  return (id & kOfAThread) != 0 && syscall(SYS_tgkill, getpid(), id & ~kOfAThread, 0) != 0;
}

std::optional<std::uint64_t> Streams::end_capture(StreamId stream) {
  const auto [oldest, end] = captures_.equal_range(unique_id(stream));
  if (oldest == end) return std::nullopt;
  return captures_.extract(oldest).mapped();
}

std::size_t Streams::drop_streams_of_ended_threads() {
  return std::erase_if(captures_,
                       [](const auto& capture) { return is_of_an_ended_thread(capture.first); });
}

std::size_t Streams::clear() { return std::exchange(captures_, {}).size(); }

}  // namespace cuguard::track
