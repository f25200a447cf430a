#include "track/streams.hpp"

#include <unistd.h>

#include <csignal>
#include <utility>

namespace cuguard::track {
namespace {

// No handle has this bit. The rest is the thread's id.
constexpr StreamId kOfAThread = StreamId{1} << 63;

}  // namespace

StreamId unique_id(StreamId stream) {
  return stream == kPerThreadStream ? kOfAThread | gettid() : stream;
}

std::optional<std::uint64_t> Streams::end_capture(StreamId stream) {
  const auto [oldest, end] = captures_.equal_range(unique_id(stream));
  if (oldest == end) return std::nullopt;
  return captures_.extract(oldest).mapped();
}

std::size_t Streams::drop_streams_of_ended_threads() {
  return std::erase_if(captures_, [](const auto& capture) {
    return (capture.first & kOfAThread) != 0 &&
           tgkill(getpid(), static_cast<pid_t>(capture.first & ~kOfAThread), 0) != 0;
  });
}

std::size_t Streams::clear() { return std::exchange(captures_, {}).size(); }

}  // namespace cuguard::track
