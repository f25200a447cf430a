#include "checks/twins/strays.hpp"

#include <map>

namespace cuguard::checks {
namespace {

// Nothing if the access is fine, and only another of its check is not.
std::optional<Stray> stray_of(const Flight& flight, const twin::Record& record,
                              const twin::Member& member) {
  const twin::Plan& plan = flight.twin->plan;
  const auto [check, origin] = plan.sites[record.site()];
  const auto offset = static_cast<std::uint64_t>(record.offset) + member.offset;
  if (plan.checks[check].is_of_contents) {
    return Stray{check, origin, &member, Stray::kUnwritten, offset / 4 * 4, 0, record};
  }
  const Bound bound = origin != twin::kNone ? flight.bounds[origin] : Bound{};
  Stray stray{check, origin, &member, Stray::kBehind, bound.low + offset, 0, record};
  const std::uint64_t size = bound.high - bound.low;
  const bool is_inside = offset <= size && member.size <= size - offset;
  if (is_inside || origin == twin::kNone) {
    if (stray.address % member.alignment != 0) stray.side = Stray::kMisaligned;
    if (stray.side != Stray::kMisaligned && is_inside) return std::nullopt;
  } else if (static_cast<std::int64_t>(offset) < 0) {
    stray.side = Stray::kBefore;
    stray.distance = -offset;
  } else {
    stray.distance = offset - std::min(offset, size);
  }
  return stray;
}

}  // namespace

std::vector<Stray> strays_in(const Flight& flight, std::span<const twin::Record> records) {
  const twin::Plan& plan = flight.twin->plan;
  std::vector<Stray> strays;
  for (const twin::Record& record : records) {
    for (const twin::Member& member : plan.checks[plan.sites[record.site()].check].members) {
      if (const auto stray = stray_of(flight, record, member)) strays.push_back(*stray);
    }
  }
  std::ranges::stable_sort(strays, {}, [](const Stray& stray) {
    return std::tuple(stray.distance, stray.check, stray.address);
  });
  // Of the origins that a check's address may have, it has the one that it comes nearest to.
  std::map<twin::Index, twin::Index> origins;
  for (const Stray& stray : strays) origins.try_emplace(stray.check, stray.origin);
  std::erase_if(strays,
                [&](const Stray& stray) { return origins.at(stray.check) != stray.origin; });
  return strays;
}

}  // namespace cuguard::checks
