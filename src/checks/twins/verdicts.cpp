#include "checks/twins/verdicts.hpp"

#include <map>

#include "checks/findings.hpp"
#include "checks/twins/bounds.hpp"
#include "checks/twins/strays.hpp"
#include "text/bytes.hpp"

namespace cuguard::checks {
namespace {

using Strays = std::span<const Stray>;

// Within this of a block, memory that nobody is known to own is taken to be nobody's.
constexpr std::uint64_t kNeighbourhood = 4096;

class Court {
 public:
  Court(const Flight& flight, State& state)
      : flight_(flight),
        plan_(flight.twin->plan),
        state_(state),
        moment_(flight.replay ? flight.replay->moment.load() : flight.moment) {}

  // All have one origin and one side.
  std::optional<AccessVerdict> judge(Strays strays) {
    const Stray& first = strays.front();
    if (first.side == Stray::kUnwritten) return judge_contents(strays);
    const bool is_parameter =
        first.origin != twin::kNone && plan_.origins[first.origin].kind == twin::Origin::kParameter;
    if (first.origin != twin::kNone && !is_parameter) return about_variable(strays);
    if (first.side == Stray::kMisaligned) return about_address(Kind::misaligned_access, first);
    const Bound bound =
        is_parameter ? flight_.bounds[first.origin] : Bound{.where = Where::nowhere};
    if (bound.where != Where::live) return judge_from_elsewhere(strays, bound);
    // What a graph's node was given may have been freed since, and its address used again.
    const bool may_be_new = flight_.replay && !bound.block.is_captured;
    const track::Item own =
        (may_be_new ? state_.find(bound.word) : std::nullopt).value_or(bound.block);
    return own.is_tensor() && own.serial == bound.block.serial
               ? judge_from_tensor(strays, bound)
               : judge_from_block(strays, bound, own);
  }

 private:
  // The block that holds the whole access, and was live at the launch or came later.
  std::optional<track::Item> home_of(const Stray& stray) {
    // Without an origin, it was only held against the segments of a framework's pool.
    const auto find = [&](std::uint64_t address) {
      const std::optional<track::Item> found = state_.find(address);
      const bool is_unjudged = stray.origin == twin::kNone && found && found->is_tensor();
      return is_unjudged ? state_.find_block(address) : found;
    };
    const auto first = find(stray.address), last = find(stray.end() - 1);
    if (!first || !last || first->had_ended_by(moment_) || last->had_ended_by(moment_) ||
        stray.end() > last->end()) {
      return std::nullopt;
    }
    const bool is_one = first->serial == last->serial || may_span_blocks(first->resource().space);
    return is_one ? first : std::nullopt;
  }

  bool is_in_unknown_memory(const Stray& stray) {
    return !state_.inheritance.pages.may_contain(stray.address) &&
           state_.probe(stray.address) == Where::device;
  }

  // As it is now, with its free if there has been one.
  track::Item latest(const track::Item& block) {
    const std::optional<track::Item> now = state_.find(block.address);
    return now && now->serial == block.serial ? *now : block;
  }

  AccessVerdict describe(Finding finding, const Stray& stray) const {
    const twin::Member& member = *stray.member;
    finding.with(Use::kernel_access)
        .with(Fact::kernel, flight_.twin->kernel->name)
        .with(Fact::access, static_cast<std::uint64_t>(member.kind))
        .with(Fact::size, member.size);
    if (!finding.facts.has(Fact::space)) finding.with(Fact::space, "global");
    if (stray.side == Stray::kMisaligned) finding.with(Fact::alignment, member.alignment);

    const auto& [grid, block, shared_bytes] = flight_.geometry;
    if (block.volume() != 0 && grid.volume() != 0 && grid.volume() <= UINT32_MAX / block.volume()) {
      finding.with(Fact::thread, block.place_of(stray.record.thread % block.volume()).pack())
          .with(Fact::thread_block, grid.place_of(stray.record.thread / block.volume()).pack());
    }
    if (stray.origin != twin::kNone &&
        plan_.origins[stray.origin].kind == twin::Origin::kParameter) {
      const twin::Origin& origin = plan_.origins[stray.origin];
      finding.with(Fact::parameter, origin.parameter + 1);
      if (origin.size > sizeof(void*)) finding.with(Fact::member_offset, origin.offset);
    }
    return {std::move(finding), member.place};
  }

  // A write does the harm, and a read of the same memory is most likely the same bug.
  static const Stray& worst_of(Strays strays) {
    const auto write = std::ranges::find_if(strays, &Stray::writes);
    return write != strays.end() ? *write : strays.front();
  }

  static Kind kind_for(const Stray& stray) {
    if (stray.side == Stray::kMisaligned) return Kind::misaligned_access;
    return stray.writes() ? Kind::buffer_overrun : Kind::out_of_bounds;
  }

  AccessVerdict about_variable(Strays strays) const {
    const Stray& stray =
        strays.front().side == Stray::kMisaligned ? strays.front() : worst_of(strays);
    const twin::Origin& origin = plan_.origins[stray.origin];
    const Bound& bound = flight_.bounds[stray.origin];
    Finding finding(kind_for(stray));
    finding.bytes = bound.high - bound.low;
    finding.with(Fact::block_size, finding.bytes)
        .with(Fact::access_offset, stray.address - bound.low)
        .with(Fact::farthest_offset, strays.back().address - bound.low);
    if (origin.kind == twin::Origin::kVariable) {
      finding.with(Fact::address, stray.address);
    } else {
      finding.with(Fact::space, origin.kind == twin::Origin::kFrame ? "local" : "shared");
    }
    if (origin.kind == twin::Origin::kVariable || origin.kind == twin::Origin::kSharedArray) {
      finding.with(Fact::variable, origin.symbol);
    }
    return describe(std::move(finding), stray);
  }

  AccessVerdict about_block(const track::Item& known, Kind kind, const Stray& stray) {
    const track::Item block = latest(known);
    Finding finding =
        stray.address >= block.address ? about(block, kind, stray.address) : about(block, kind);
    finding.with(Fact::address, stray.address)
        .with(Fact::access_offset, stray.address - block.address);
    if (kind != Kind::use_after_free && kind != Kind::buffer_overrun) {
      finding.stacks.erase(Role::freed);
    }
    AccessVerdict verdict = describe(std::move(finding), stray);
    verdict.block = block;
    return verdict;
  }

  AccessVerdict about_address(Kind kind, const Stray& stray) {
    if (const auto block = state_.find(stray.address)) return about_block(*block, kind, stray);
    return describe(Finding(kind).with(Fact::address, stray.address), stray);
  }

  AccessVerdict outside(const track::Item& block, Strays strays) {
    const Stray& stray = worst_of(strays);
    AccessVerdict verdict = about_block(block, kind_for(stray), stray);
    const bool is_before = stray.address < block.address;
    std::uint64_t lowest = stray.address, highest = stray.address;
    for (const Stray& other : strays) {
      lowest = std::min(lowest, other.address);
      highest = std::max(highest, other.address);
    }
    verdict.finding.with(Fact::farthest_offset, (is_before ? lowest : highest) - block.address);
    if (stray.writes()) verdict.written = {lowest, highest + stray.member->size - lowest};
    return verdict;
  }

  // As batched routines do, whose stride is the distance between two blocks.
  [[nodiscard]] bool is_a_stride(std::uint64_t distance) const {
    const auto is_it = [&](std::int64_t number) {
      constexpr std::uint64_t kLargestElement = 16;
      for (std::uint64_t size = 1; size <= kLargestElement; size *= 2) {
        if (number * size == distance) return true;
      }
      return false;
    };
    for (std::size_t at = 0; at < flight_.arguments.size(); at += 4) {
      if (is_it(read_at<std::int32_t>(flight_.packed(), at).value_or(0)) ||
          (at % 8 == 0 && is_it(read_at<std::int64_t>(flight_.packed(), at).value_or(0)))) {
        return true;
      }
    }
    return false;
  }

  // A pool hands addresses out again while the kernel is still queued, so what lay beside the
  // tensor at the launch is seldom known by now. An access right at its edge needs none of that.
  std::optional<AccessVerdict> judge_from_tensor(Strays strays, const Bound& bound) {
    const Stray& nearest = strays.front();
    const bool is_sure =
        nearest.side == Stray::kBefore
            ? nearest.distance <= nearest.member->size && bound.is_clear_before
            : nearest.distance == 0 && (bound.is_clear_behind || bound.word == bound.low);
    if (is_sure) return outside(bound.block, strays);
    std::optional<AccessVerdict> verdict = judge_from_block(strays, bound, bound.block);
    if (verdict && (bound.block.is_captured || state_.tracker->last_tensor() > moment_)) {
      verdict->finding.with_flag(Fact::is_unsure).severity = Severity::warning;
    }
    return verdict;
  }

  std::optional<AccessVerdict> judge_from_block(Strays all, const Bound& bound,
                                                const track::Item& own) {
    const bool is_piece = own.resource().is_piece();

    std::vector<Stray> strays;
    std::optional<track::Item> other;
    bool is_in_no_block = false;
    for (const Stray& stray : all) {
      const std::optional<track::Item> home = home_of(stray);
      if (home && home->serial == own.serial) continue;
      // A freed arena has taken its pieces with it, and the pointer may have been the end of one.
      if (is_piece && home && !home->is_live() && stray.side == Stray::kBefore) continue;
      const bool is_near = stray.distance < kNeighbourhood;
      if (!home && !is_near && is_in_unknown_memory(stray)) continue;
      const bool has_owner = home && (!is_piece || home->resource().is_piece());
      is_in_no_block = is_in_no_block || !has_owner;
      if (has_owner && !other) other = home;
      strays.push_back(stray);
    }
    if (strays.empty()) return std::nullopt;
    if (is_in_no_block && strays.front().address < track::kLowestAddress) {
      return about_address(Kind::null_argument, strays.front());
    }

    const bool is_at_start = bound.word == own.address;
    const bool goes_on = strays.front().side == Stray::kBehind && strays.front().distance == 0;
    if (is_in_no_block && !is_at_start && !goes_on && other && overruns(*other, strays)) {
      return outside(*other, strays);
    }
    if (is_in_no_block || (is_at_start && goes_on)) return outside(own, strays);
    const bool is_an_end = other->end() == bound.word;
    if (!is_at_start || is_an_end || is_a_stride(other->address - bound.word)) return std::nullopt;
    AccessVerdict verdict = outside(own, strays);
    verdict.finding.severity = Severity::warning;
    verdict.written = {};
    return verdict;
  }

  // For a shifted pointer, whose accesses are partly in this block. Keeps those that are not.
  static bool overruns(const track::Item& block, std::vector<Stray>& strays) {
    const auto is_inside = [&](const Stray& stray) {
      return stray.address >= block.address && stray.end() <= block.end();
    };
    if (!std::ranges::all_of(strays, [&](const Stray& stray) {
          return stray.address - block.address + kNeighbourhood < block.size + 2 * kNeighbourhood;
        })) {
      return false;
    }
    std::erase_if(strays, is_inside);
    return !strays.empty();
  }

  // The live block at whose edge an address is.
  std::optional<track::Item> block_beside(std::uint64_t address) {
    const auto tracker = state_.tracker.lock();
    const track::Item* block = tracker->find(address);
    if (block == nullptr || address > block->end()) {
      if (const track::Item* next = block_just_after(address, *tracker)) return *next;
    }
    return block != nullptr && !block->had_ended_by(moment_) ? std::optional(*block) : std::nullopt;
  }

  // The pointer was in no live block, or was loaded from memory.
  std::optional<AccessVerdict> judge_from_elsewhere(Strays all, const Bound& bound) {
    std::vector<Stray> strays;
    std::ranges::copy_if(all, std::back_inserter(strays), [&](const Stray& stray) {
      const std::optional<track::Item> home = home_of(stray);
      if (!home || bound.where != Where::freed) return !home;
      // A pool may have given the freed block's addresses out again since the launch.
      return bound.block.is_tensor() ? stray.address - bound.block.address < bound.block.size
                                     : home->serial > moment_;
    });
    if (strays.empty()) return std::nullopt;
    const Stray& stray = worst_of(strays);
    if (bound.where == Where::freed && stray.address - bound.block.address < bound.block.size) {
      return about_block(bound.block, Kind::use_after_free, stray);
    }
    if (const auto block = block_beside(stray.address)) return outside(*block, strays);

    constexpr std::uint64_t kFarthestFromNull = std::uint64_t{1} << 32;
    const bool is_from_null =
        bound.where == Where::null && bound.word == 0 && stray.address < kFarthestFromNull;
    if (is_from_null || stray.address < track::kLowestAddress) {
      return about_address(Kind::null_argument, stray);
    }
    const track::Place place = locate(stray.address, state_);
    if (place.where == Where::freed) return about_block(place.block, Kind::use_after_free, stray);
    // After a fault, the driver no longer says what an address is.
    if (place.where == Where::pageable ||
        (bound.where == Where::pageable && place.where != Where::device)) {
      return describe(host_pointer(stray.address, state_), stray);
    }
    if (place.where == Where::device) return std::nullopt;
    AccessVerdict verdict = describe(
        Finding(kind_for(stray)).with(Fact::address, stray.address).with_flag(Fact::is_wild),
        stray);
    verdict.needs_fault = true;
    return verdict;
  }

  std::optional<AccessVerdict> judge_contents(Strays strays) {
    for (const Stray& stray : strays) {
      if (plan_.checks[stray.check].space == ptx::Space::shared ||
          (stray.record.offset & twin::Record::kIsInSharedMemory) != 0) {
        // Compilers load from shared arrays ahead of the test whether the value is needed.
        Finding finding(Kind::uninitialized_read);
        finding.severity = Severity::warning;
        if (stray.origin != twin::kNone &&
            plan_.origins[stray.origin].kind == twin::Origin::kSharedArray) {
          finding.with(Fact::variable, plan_.origins[stray.origin].symbol);
        }
        return describe(std::move(finding.with(Fact::space, "shared")), stray);
      }
      const std::optional<track::Item> block = state_.find(stray.address);
      if (!block || state_.lacks.may_have_written(block->serial) ||
          !is_beyond_chance(stray, *block)) {
        continue;
      }
      AccessVerdict verdict = about_block(*block, Kind::uninitialized_read, stray);
      // The bytes that it reads may have been written with the pattern's own value.
      if (stray.member->size < sizeof kUnwritten) verdict.finding.severity = Severity::warning;
      return verdict;
    }
    return std::nullopt;
  }

  // Among enough random integers, one will be the pattern.
  static bool is_beyond_chance(const Stray& stray, const track::Item& block) {
    constexpr std::uint64_t kSmallBlock = 64 << 10;
    return block.size <= kSmallBlock || stray.member->is_float ||
           stray.member->size > sizeof kUnwritten ||
           (stray.record.offset & twin::Record::kNeighbourIsUnwritten) != 0;
  }

  const Flight& flight_;
  const twin::Plan& plan_;
  State& state_;
  std::uint64_t moment_;
};

}  // namespace

std::vector<AccessVerdict> judge_records(const Flight& flight,
                                         std::span<const twin::Record> records, State& state) {
  // Without an origin, each address may be another block's.
  std::map<std::tuple<Stray::Side, twin::Index, std::size_t>, std::vector<Stray>> groups;
  std::size_t alone = 0;
  for (const Stray& stray : strays_in(flight, records)) {
    groups[{stray.side, stray.origin, stray.origin == twin::kNone ? ++alone : 0}].push_back(stray);
  }
  Court court(flight, state);
  std::vector<AccessVerdict> verdicts;
  for (const auto& [key, strays] : groups) {
    std::optional<AccessVerdict> verdict = court.judge(strays);
    if (!verdict) continue;
    const Kind kind = verdict->finding.kind;
    const bool is_of_bounds = kind == Kind::out_of_bounds || kind == Kind::buffer_overrun;
    const bool is_before =
        static_cast<std::int64_t>(verdict->finding.facts.number(Fact::access_offset)) < 0;
    verdict->subject = {
        is_of_bounds ? -1 - static_cast<int>(is_before) : static_cast<int>(kind),
        strays.front().origin != twin::kNone ? strays.front().origin : verdict->block.address};
    verdicts.push_back(*std::move(verdict));
  }
  return verdicts;
}

}  // namespace cuguard::checks
