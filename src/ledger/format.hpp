// The ledger's layout: a header, then records that are appended once and updated in place.
//
// Saved ledgers must open in every later release. A reader skips record types that it does not
// know, so adding a type needs no new version. Changing a struct here needs one, and a reader
// for the old one. Numbers are little-endian; records start at multiples of 8.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "model/kernel_checks.hpp"
#include "model/recorder.hpp"

namespace cuguard::ledger {

inline constexpr std::uint32_t kVersion = 2;
inline constexpr std::array<char, 8> kMagic{'C', 'U', 'G', 'U', 'A', 'R', 'D', '\n'};
inline constexpr std::string_view kExtension = ".ledger";

// The launcher makes the file RUN + kIntactSuffix. A process that cannot create its ledger
// empties it, which works on a full disk too, and so tells the launcher.
inline constexpr std::string_view kIntactSuffix = ".intact";

// With --explain-faults, the driver writes to the named pipe LEDGER + kDumpSuffix. Whoever reports
// removes it.
inline constexpr std::string_view kDumpSuffix = ".dump";

// Records of each type are numbered from 1 in the order they appear. Zero means "none".
using TextId = std::uint32_t;

enum class Ending : std::uint32_t {
  none,      // Still running, or ended without anybody there to note how.
  exited,    // Ran its exit handlers: what is alive now is leaked.
  signaled,  // Header::signal says which.
  abrupt,    // _exit or exec.
  snapshot,  // A copy of the ledger of a running process.
};

enum Flag : std::uint32_t {
  kSimulated = 1,
  kPassive = 2,
  kDismissed = 4,   // A death test's child: nothing in it is reported.
  kCannotGrow = 8,  // Header::growth_error says why.
  kReported = 16,   // Its process has seen to that, and its guardian need not.
  kStopped = 32,    // cuguard could not go on, and ended the process.
  kEmulated = 64,
  kGaveUp = 128,  // It exited with a failure, after the simulated device had left something undone.

  // These are for --host-heap.
  kKnowsHeap = 1 << 8,
  kTracedAtEnd = 1 << 9,
  // Why some leaks could not be traced.
  kHeapUnseen = 1 << 10,
  kThreadsUnstopped = 1 << 11,
  kDeviceUnread = 1 << 12,

  // From here on, a bit for each DriverNeed whose check the run had to do without.
  kFirstUnmetNeed = 1 << 16,
};

struct Header {
  // Whether what is still alive is leaked.
  [[nodiscard]] bool has_finished() const {
    return ending == Ending::exited && (flags & kGaveUp) == 0;
  }
  std::array<char, 8> magic;
  std::uint32_t version;
  std::uint32_t flags;
  std::uint64_t used;  // Where the records end. Set only after the last one is whole.
  std::int32_t pid;
  std::int32_t rank;
  std::uint64_t start_ticks;
  std::uint64_t started;  // Nanoseconds since 1970. Other times count from here.
  std::uint64_t last_time;
  Ending ending;
  std::int32_t signal;
  TextId host;
  TextId command;
  StackId failed_at;          // The allocation that was made to fail.
  std::int32_t growth_error;  // An errno value, or zero if it is not known.
  std::uint64_t live_bytes;   // On all devices.
  std::uint64_t peak_bytes;
  std::uint64_t peak_epoch;  // Counts new peaks of the memory in use; see Site::bytes_at_peak.
  std::uint64_t dropped_stacks;
  std::uint64_t dropped_sites;
  std::uint64_t dropped_findings;
  std::uint64_t dropped_errors;  // Those of dropped_findings that were errors.
  std::uint64_t cut_stacks;      // Deeper than the depth limit.
  std::uint64_t calls;
};

enum class Type : std::uint32_t {
  text = 1,  // Bytes.
  module,
  stack,
  site,
  worded_finding,
  series,
  device,
  pool,
  view,
  finding,
  sequel,
  kernel,
  traced,  // A StoredFinding for the lost, or the reachable, part of what a site owed at the end.
  framework,
};

struct Record {
  Type type;
  std::uint32_t size;  // Of what follows, without the padding.
};

struct Module {
  TextId path;
  TextId identity;
};

// A frame whose names are known in the process: Python's, or one inside a kernel.
struct NamedFrame {
  enum Kind : std::uint32_t { kPython, kPythonEntry, kKernel };

  TextId function;
  TextId file;
  std::uint32_t line;
  Kind kind;
};

// Followed by NativeFrames, then NamedFrames, each innermost first.
struct Stack {
  std::uint64_t fingerprint;  // The same in every run of the same binaries.
  std::uint32_t native_count;
  std::uint32_t named_count;
};

struct Site {
  [[nodiscard]] bool is_in_use() const { return cuguard::is_in_use(space, part); }

  TextId resource;
  TextId api;
  TextId release;
  TextId label;
  StackId stack;
  std::int32_t device;
  Space space;
  Holder holder;
  std::uint8_t is_memory;
  PoolPart part;
  TextId framework;  // Whose pool it is a part of.
  std::uint64_t live_count;
  std::uint64_t live_bytes;
  std::uint64_t owed_count;  // What would be a leak if the process ended now.
  std::uint64_t owed_bytes;
  std::uint64_t total_count;
  std::uint64_t total_bytes;
  std::uint64_t peak_count;
  std::uint64_t peak_bytes;
  std::uint64_t oldest;
  // A new peak of the process touches no site. Each saves its bytes when it first changes
  // afterwards; so while `peak_epoch` is behind the header's, live_bytes is the figure. A peak is
  // counted when it ends, so the present may be a higher one.
  std::uint64_t bytes_at_peak;
  std::uint64_t peak_epoch;
  // When the site reached new highs, measured in Header::calls so that idle time does not count.
  std::uint64_t rises;
  std::uint64_t first_rise;
  std::uint64_t last_rise;
  std::uint64_t longest_pause;
};

// Followed by StoredFacts, then Holdings.
struct StoredFinding {
  Kind kind;
  Severity severity;
  std::uint8_t is_expected;  // A test asked for it.
  std::uint8_t is_shown;     // A test has printed it.
  std::array<std::uint8_t, 4> unused;
  SiteId site;
  std::uint32_t fact_count;
  std::uint64_t count;
  std::uint64_t bytes;
  std::uint64_t time;
};

// A reader passes over facts that it does not know.
struct StoredFact {
  enum Form : std::uint32_t { kNumber, kText, kStack };

  Form form;
  std::uint32_t key;    // A Fact, or a stack's Role.
  std::uint64_t value;  // The number, TextId or StackId.
};

// Adds a stack to an earlier finding, unless that has one in this role.
struct Sequel {
  FindingId finding;
  std::uint32_t role;
  StackId stack;
};

// A kernel was launched with its checks, or without for this reason.
struct KernelNote {
  TextId symbol;
  Omission omission;
  TextId detail;
};

// Version 1 has these in place of StoredFindings. Followed by Holdings.
struct WordedFinding {
  Kind kind;
  Severity severity;
  std::uint8_t is_expected;  // A test asked for it.
  std::uint8_t unused;
  TextId message;
  TextId fix;
  StackId stack;
  StackId allocated_at;
  StackId freed_at;
  StackId launched_at;
  SiteId site;
  std::uint64_t count;
  std::uint64_t bytes;
  std::uint64_t time;
};

// Live bytes over time, for one space on one device. When time runs past the last bucket,
// neighbours merge and `bucket_width` doubles.
struct Series {
  static constexpr std::size_t kBuckets = 512;
  std::int32_t device;
  Space space;
  std::array<std::uint8_t, 3> unused;
  std::uint64_t bucket_width;
  std::uint64_t last_bucket;
  std::uint64_t bytes;
  std::array<std::uint64_t, kBuckets> highest;
};

struct Device {
  std::int32_t device;
  // A hash of its UUID, or zero if that is not known. Ranks often each call their own GPU device 0.
  std::uint32_t identity;
  std::uint64_t live_bytes;
  std::uint64_t peak_bytes;
  // The driver's figures, and ours at the same moment, from the sample with the most in use.
  std::uint64_t total_bytes;
  std::uint64_t used_bytes;
  std::uint64_t attributed_bytes;
};

// From the sample with the most reserved.
struct Pool {
  std::uint64_t handle;
  std::int32_t device;
  std::uint32_t is_default;
  std::uint64_t reserved_bytes;
  std::uint64_t used_bytes;
};

// A binary whose static runtime could not be redirected, and so is seen through the driver alone.
struct View {
  TextId module;
  TextId reason;
};

// A framework that was loaded. A later record of the same one replaces it.
struct Framework {
  TextId name;
  PoolView view;
};

static_assert(sizeof(Header) == 152 && sizeof(Site) == 152 && sizeof(WordedFinding) == 56 &&
                  sizeof(StoredFinding) == 40 && sizeof(StoredFact) == 16 &&
                  sizeof(Series) == 4128 && sizeof(Device) == 48 && sizeof(Pool) == 32 &&
                  sizeof(NativeFrame) == 16 && sizeof(Holding) == 16,
              "saved ledgers depend on these layouts");

}  // namespace cuguard::ledger
