#include "model/kinds.hpp"

#include <array>

#include "text/strings.hpp"

namespace cuguard {
namespace {

constexpr auto kKinds = std::to_array<KindInfo>({
    {Kind::leak, "leak", Severity::error},
    {Kind::double_free, "double-free", Severity::error},
    {Kind::mismatched_free, "mismatched-free", Severity::error},
    {Kind::invalid_free, "invalid-free", Severity::error},
    {Kind::use_after_free, "use-after-free", Severity::error},
    {Kind::host_pointer, "host-pointer", Severity::error},
    {Kind::device_pointer_on_host, "device-pointer-on-host", Severity::error},
    {Kind::null_argument, "null-argument", Severity::error},
    {Kind::copy_direction, "copy-direction", Severity::error},
    {Kind::copy_overlap, "copy-overlap", Severity::error},
    {Kind::out_of_bounds, "out-of-bounds", Severity::error},
    {Kind::buffer_overrun, "buffer-overrun", Severity::error},
    {Kind::unset_descriptor, "unset-descriptor", Severity::error},
    {Kind::handle_race, "handle-race", Severity::error},
    {Kind::fork_use, "fork-use", Severity::error},
    {Kind::out_of_memory, "out-of-memory", Severity::warning},
    {Kind::api_error, "api-error", Severity::warning},
    {Kind::late_free, "late-free", Severity::note},
    {Kind::cached, "cached", Severity::note},
    {Kind::still_live, "still-live", Severity::note},
    {Kind::growth, "growth", Severity::note},
    {Kind::gpu_fault, "gpu-fault", Severity::error},
    {Kind::misaligned_access, "misaligned-access", Severity::error},
    {Kind::uninitialized_read, "uninitialized-read", Severity::error},
    {Kind::stream_race, "stream-race", Severity::error},
    {Kind::over_budget, "over-budget", Severity::error},
});

}  // namespace

std::span<const KindInfo> all_kinds() { return kKinds; }

std::string_view name_of(Kind kind) { return kKinds.at(static_cast<std::size_t>(kind)).name; }

std::string_view name_of(Severity severity) {
  constexpr std::array<std::string_view, 3> kNames{"error", "warning", "note"};
  return kNames.at(static_cast<std::size_t>(severity));
}

Severity severity_of(Kind kind) { return kKinds.at(static_cast<std::size_t>(kind)).severity; }

std::optional<Kind> kind_named(std::string_view name) {
  const std::string wanted = to_kebab_case(name);
  for (const KindInfo& info : kKinds) {
    if (info.name == wanted) return info.kind;
  }
  return std::nullopt;
}

}  // namespace cuguard
