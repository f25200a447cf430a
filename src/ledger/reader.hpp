// Reads a ledger, also one that is still being written or whose process was killed.
#pragma once

#include <string>
#include <vector>

#include <memory>
#include <optional>
#include "ledger/format.hpp"
#include "os/mapped_file.hpp"

namespace cuguard::ledger {

struct StackFrames {
  std::uint64_t fingerprint = 0;
  std::vector<NativeFrame> native;
  std::vector<NamedFrame> named;
};

struct FindingRecord : Finding {
  bool is_expected = false;
  std::uint64_t time = 0;
  bool is_shown = false;
};

// Every id in it is valid. The lists that ids index start with an empty entry for "none".
struct Ledger {
  std::string path;
  Header header{};
  std::vector<std::string> texts{1};
  std::vector<Module> modules{1};
  std::vector<StackFrames> stacks{1};
  std::vector<Site> sites{1};
  std::vector<FindingRecord> findings;
  std::multimap<SiteId, Finding> traced;
  std::vector<Series> series;
  std::vector<Device> devices;
  std::vector<Pool> pools;
  std::vector<View> views;
  std::vector<KernelNote> kernels;
  std::map<std::string, PoolView> frameworks;
  bool is_at_peak = false;  // More is in use than at any peak that has ended.

  [[nodiscard]] std::uint64_t bytes_at_peak(const Site& site) const {
    return !is_at_peak && site.peak_epoch == header.peak_epoch ? site.bytes_at_peak
                                                               : site.live_bytes;
  }

  [[nodiscard]] PoolBytes pools_now() const;
  [[nodiscard]] PoolBytes pools_at_peak() const;

  // A finding with the facts of one site.
  [[nodiscard]] Finding about(const Site& site, Kind kind, std::uint64_t count,
                              std::uint64_t bytes) const;

  // A leak that was recorded, with the facts of its site too.
  [[nodiscard]] Finding completed(const Finding& leak) const;

  // What the site owes, as leaks: the parts that a trace has found lost and reachable, and the
  // rest.
  [[nodiscard]] std::vector<Finding> debts_of(SiteId site) const;

  // Whether its process is alive on this machine and has not ended the ledger.
  [[nodiscard]] bool is_running() const;
};

// These throw an Error that names the file and the cause.
Ledger parse(std::string_view bytes, const std::string& path);
Ledger read(const std::string& path);
Header read_header(const std::string& path);

// Whether a process of this machine with that id and start has not ended yet.
bool is_alive(const Header& header);

// How long its process has run, if that is running still.
std::uint64_t time_until_now(const Header& header);

// Reads a growing ledger again and again, and each time only what is new. The counters of its
// sites stay as they were first read.
class Follower {
 public:
  explicit Follower(const std::string& path);
  Follower(const Follower&) = delete;
  Follower& operator=(const Follower&) = delete;
  ~Follower();

  // The findings from `first` on are as they are now. Throws Error.
  const Ledger& catch_up(FindingId first);

 private:
  std::unique_ptr<class Parser> parser_;
  std::optional<MappedFile> file_;
};

// Writes the present state of a ledger to a new private file.
void write_snapshot(const std::string& from, const std::string& to);

// Notes how a process has just ended that could not say so itself.
void write_ending(const std::string& path, Ending ending, int signal);

}  // namespace cuguard::ledger
