// What is known about the streams of one context.
#pragma once

#include <map>
#include <optional>

#include "model/operands.hpp"

namespace cuguard::track {

// The same stream's id in any thread: the per-thread stream has one handle, and is one for each.
StreamId unique_id(StreamId stream);
bool is_of_an_ended_thread(StreamId id);

// Streams are given by their handles, as the calling thread sees them.
class Streams {
 public:
  // `target` is the program's graph that the capture adds to, or zero.
  void begin_capture(StreamId stream, std::uint64_t target) {
    captures_.emplace(unique_id(stream), target);
  }

  // Returns its target, or nothing if no capture began on the stream.
  std::optional<std::uint64_t> end_capture(StreamId stream);

  [[nodiscard]] bool began_capture(StreamId stream) const {
    return captures_.contains(unique_id(stream));
  }

  // These return how many captures have ended.
  std::size_t drop_streams_of_ended_threads();
  std::size_t clear();

 private:
  // One thread can begin a stream's next capture before we hear that another has ended the last.
  std::multimap<StreamId, std::uint64_t> captures_;
};

}  // namespace cuguard::track
