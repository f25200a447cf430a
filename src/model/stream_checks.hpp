// What checks between streams speak of.
#pragma once

#include "model/rows.hpp"

namespace cuguard {

enum class StreamChecks : std::uint8_t { off, on, strict };

// What an operation does to memory. Stored in ledgers: append, never reorder.
enum class Action : std::uint8_t {
  flags,  // Atomic and volatile accesses, which are meant to be seen from other streams.
  reads,
  writes,
  allocates,
  frees,
};

// How much of its rows an operation is sure to touch.
enum class Share : std::uint8_t { all, some, perhaps_none };

struct Touch {
  bool operator==(const Touch&) const = default;

  Rows rows;
  Action action = Action::reads;
  Share share = Share::all;
};

// Stored in ledgers too, as is the next.
enum class StreamKind : std::uint8_t { legacy, per_thread, blocking, non_blocking };

constexpr bool is_default(StreamKind kind) { return kind <= StreamKind::per_thread; }

// `library` is for a call that runs on the stream of its handle.
enum class Work : std::uint8_t { other, kernel, library };

// How work is tied to others' in ways that cannot be followed.
struct Link {
  bool waits = false;    // What comes after it may wait for anything.
  bool signals = false;  // Anything may learn that what came before it is complete.

  Link& operator|=(const Link& other) {
    return *this = {waits || other.waits, signals || other.signals};
  }
};

inline constexpr Link kWaits{.waits = true};
inline constexpr Link kSignals{.signals = true};
inline constexpr Link kWaitsAndSignals{true, true};

}  // namespace cuguard
