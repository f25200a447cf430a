// The checks that need calls which the driver of CUDA 11.8 does not have.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace cuguard {

// Stored in ledgers: append, never reorder.
enum class DriverNeed : std::uint8_t {
  kernel_arguments,
  kernel_accesses,
  kernel_races,
  graph_races,
  last_look,  // At what the kernels have left, where cuguard must not wait for them.
  fault_dumps,
  failure_reasons,
};

struct DriverNeedRow {
  DriverNeed need;
  std::string_view name;
  int release;  // The first whose driver has the calls.
};

inline constexpr auto kDriverNeeds = std::to_array<DriverNeedRow>({
    {DriverNeed::kernel_arguments, "kernels' arguments", 12040},
    {DriverNeed::kernel_accesses, "accesses inside kernels", 12050},
    {DriverNeed::kernel_races, "races of kernels", 12050},
    {DriverNeed::graph_races, "races within graphs", 12030},
    {DriverNeed::last_look, "red zones and faults at exit", 12050},
    {DriverNeed::fault_dumps, "--explain-faults", 12050},
    {DriverNeed::failure_reasons, "reasons for failed calls", 12090},
});

// Sets of them are masks.
constexpr std::uint32_t bit_of(DriverNeed need) { return 1U << static_cast<unsigned>(need); }

}  // namespace cuguard
