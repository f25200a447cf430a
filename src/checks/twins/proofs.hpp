// Decides for each launch of one kernel which twin it needs, if any, and remembers that.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>

#include "checks/twins/flight.hpp"

namespace cuguard::checks {

// A kernel has two twins at most. The lean one has the checks that were left by the first proof to
// leave any, and serves each launch that needs no others.
enum class TwinKind : std::uint8_t { none, lean, whole };

// Thread-safe.
class Proofs {
 public:
  // A kernel whose arguments keep changing would need a proof for each launch. So its proofs may
  // cost as much as a twin takes to compile, and then only a small share of each launch.
  static constexpr std::int64_t kFirstAllowance = 200'000;
  static constexpr std::int64_t kAllowanceOfLaunch = 1;

  explicit Proofs(twin::Prospect prospect) : prospect_(std::move(prospect)) {}

  [[nodiscard]] TwinKind twin_for_any_launch() const {
    const bool has_checks = !prospect_.slice.goals.empty() || prospect_.has_other_checks;
    return has_checks ? TwinKind::whole : TwinKind::none;
  }
  // For a flight that has the bounds of its parameters.
  TwinKind twin_for(const Flight& flight);
  // What that twin is to be made with.
  std::optional<std::vector<std::size_t>> doubtful_for(TwinKind kind);

 private:
  struct Hash {
    std::size_t operator()(const proof::Premises& premises) const;
  };
  struct Memory {
    TwinKind twin_after(proof::Proof proof, const twin::Prospect& prospect);

    boost::unordered_flat_map<proof::Premises, TwinKind, Hash> known;
    std::int64_t allowance = kFirstAllowance;
    std::optional<std::vector<std::size_t>> lean;
  };

  [[nodiscard]] proof::Premises premises_of(const Flight& flight) const;

  const twin::Prospect prospect_;
  Locked<Memory> memory_;
};

}  // namespace cuguard::checks
