// What cuguard can find.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

namespace cuguard {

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
  gpu_fault,
  misaligned_access,
  uninitialized_read,
  stream_race,
  over_budget,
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

// Whether a suppression or a test that names `named` means findings of this kind.
constexpr bool counts_as(Kind kind, Kind named) {
  return kind == named || (kind == Kind::gpu_fault && named == Kind::api_error);
}

// Letter case, and `_` for `-`, make no difference.
std::optional<Kind> kind_named(std::string_view name);

}  // namespace cuguard
