// What cuguard can find, and one finding as the checks produce it.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace cuguard {

// Ids are handed out by the ledger, from 1. Zero means "none".
using StackId = std::uint32_t;
using SiteId = std::uint32_t;
using FindingId = std::uint32_t;

// The values of both enums are stored in ledgers: append, never reorder.
enum class Severity : std::uint8_t { error, warning, note };

enum class Kind : std::uint8_t {
  leak,
  double_free,
  mismatched_free,
  invalid_free,
  use_after_free,
  host_pointer,
  device_pointer_on_host,
  null_argument,
  copy_direction,
  copy_overlap,
  out_of_bounds,
  buffer_overrun,
  unset_descriptor,
  handle_race,
  fork_use,
  out_of_memory,
  api_error,
  late_free,
  cached,
  still_live,
  growth,
};

struct KindInfo {
  Kind kind;
  std::string_view name;
  Severity severity;
};

std::span<const KindInfo> all_kinds();
std::string_view name_of(Kind kind);
std::string_view name_of(Severity severity);
Severity severity_of(Kind kind);

// Letter case, and `_` for `-`, make no difference.
std::optional<Kind> kind_named(std::string_view name);

// What one site held when an allocation failed.
struct Holding {
  SiteId site = 0;
  std::uint32_t count = 0;
  std::uint64_t bytes = 0;
};

struct Finding {
  Finding() = default;
  // Cold, so that the compiler moves the wording of findings away from the code that usually runs.
  [[gnu::cold]] Finding(Kind kind, std::string message, std::string fix);

  Kind kind = Kind::leak;
  Severity severity = Severity::error;
  std::string message;
  std::string fix;
  std::uint64_t count = 1;
  std::uint64_t bytes = 0;
  StackId stack = 0;  // Left at zero by a check that means "the call being checked".
  StackId allocated_at = 0;
  StackId freed_at = 0;
  StackId launched_at = 0;
  SiteId site = 0;  // For a leak: where it was allocated. The report words it from the site.
  std::vector<Holding> holdings;
};

}  // namespace cuguard
