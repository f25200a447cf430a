// The ledger of a process that never ran: one that lasts a day, or meets another at a set moment.
#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "ledger/appender.hpp"

namespace cuguard::test {

class ScriptedLedger {
 public:
  // Since the start of the job, which is the same for all ledgers.
  using Time = std::chrono::nanoseconds;

  struct Place {
    std::string function;
    std::string file;
    std::uint32_t line = 0;
  };

  struct Block {
    StackId stack = 0;
    std::uint64_t bytes = 0;
    Time from{};
    std::optional<Time> until{};  // None if it is leaked.
    int device = 0;
    Space space = Space::device;
  };

  ScriptedLedger(int rank, Time start, Time end);

  ledger::Header& header() { return appender_.header(); }

  // Innermost first.
  StackId stack(const std::vector<Place>& places, bool is_in_kernel = false);

  // Each block has a site of its own.
  SiteId hold(const Block& block);

  void find(const cuguard::Finding& finding, Time time);
  void identify(int device, std::uint32_t identity) { identities_[device] = identity; }

  // Once, when all is said.
  std::string finish();

 private:
  ledger::TextId text(std::string_view words);
  [[nodiscard]] std::uint64_t since_start(Time time) const { return (time - start_).count(); }
  void add_series(int device, Space space);
  void add_device(int device);

  ledger::Appender appender_{ledger::Storage(std::size_t{1} << 22)};
  Time start_;
  std::vector<Block> blocks_;
  std::vector<ledger::Site*> sites_;  // By block.
  std::map<int, std::uint32_t> identities_;
};

}  // namespace cuguard::test
