// What an address points at, as far as the tracker and the driver know.
#pragma once

#include <optional>

#include "model/operands.hpp"
#include "track/item.hpp"

namespace cuguard::track {

using cuguard::Where;

class Memory {
 public:
  virtual ~Memory() = default;

  virtual std::optional<Item> find(std::uint64_t address) = 0;

  // Asks the driver, then the kernel: device, shared, pageable or nowhere. Slow.
  virtual Where probe(std::uint64_t address) = 0;

  // True with HMM, and on Grace.
  virtual bool device_reads_pageable() = 0;
};

struct Place {
  Where where = Where::null;
  Item block;  // For live and freed.
};

Place locate(std::uint64_t address, Memory& memory);

// The live block that `address` is one past the end of.
std::optional<Item> block_ending_at(std::uint64_t address, Memory& memory);

// An error, or a note where the device can read pageable memory. `user` is as in "kernel f was
// given".
Finding host_pointer(std::uint64_t address, std::string_view user, Memory& memory);

// A finding, and what should become of the call.
struct Verdict {
  Finding finding;
  bool needs_failure = false;  // It stands only if the call fails.
  bool must_refuse = false;    // The call would fail, were it not for a red zone or the quarantine.
};

}  // namespace cuguard::track
