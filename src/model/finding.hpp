// One finding, as a check produces it and a ledger keeps it. src/report/wording puts it in words.
#pragma once

#include <cstdint>
#include <map>
#include <string_view>
#include <vector>

#include "model/facts.hpp"
#include "model/kinds.hpp"
#include "model/resource.hpp"

namespace cuguard {

// Ids are handed out by the ledger, from 1. Zero means "none".
using StackId = std::uint32_t;
using SiteId = std::uint32_t;
using FindingId = std::uint32_t;

// What a stack is to a finding. Stored in ledgers: append, never reorder.
enum class Role : std::uint8_t {
  here,
  freed,
  allocated,
  launched,
  kernel,
  stream,  // Where it was made.
  raced,   // The earlier operation of a race, with its graph's launch and its stream.
  raced_launched,
  raced_stream,
  keeper,  // Where the block was allocated that points to a leak.
};
inline constexpr std::size_t kRoleCount = 10;

// What one site held when an allocation failed, or at a peak. There its count is zero: not known.
struct Holding {
  SiteId site = 0;
  std::uint32_t count = 0;
  std::uint64_t bytes = 0;
};

// Its functions are cold, so that the compiler moves the making of findings away from the code that
// usually runs.
struct Finding {
  [[gnu::cold]] explicit Finding(Kind kind);

  [[gnu::cold]] Finding& with(Fact fact, std::uint64_t number);
  [[gnu::cold]] Finding& with(Fact fact, std::string_view text);
  [[gnu::cold]] Finding& with(Use use);
  [[gnu::cold]] Finding& with(const PoolBytes& pools);
  [[gnu::cold]] Finding& with_flag(Fact fact, bool holds = true);
  [[gnu::cold]] Finding& with(Role role, StackId stack);

  [[nodiscard]] StackId stack(Role role = Role::here) const;

  Kind kind;
  Severity severity;
  std::uint64_t count = 1;
  std::uint64_t bytes = 0;
  SiteId site = 0;  // For a leak: where it was allocated, which has its other facts.
  Facts facts;
  std::map<Role, StackId> stacks;
  std::vector<Holding> holdings;
};

// Tells apart the findings of one line of a kernel, the races of two calls, and the lost and the
// reachable blocks of one site. Empty for others.
std::string accessed(const Facts& facts, Severity severity);

}  // namespace cuguard
