// For --uninitialized: fills new device memory with a pattern, which twins look for in what they
// load, and finds downloads of nothing else.
#pragma once

#include "checks/call.hpp"
#include "checks/findings.hpp"

namespace cuguard::checks {

class Unwritten {
 public:
  static void after(Call& call, const events::Allocate& made) {
    State& state = call.state();
    if (!state.settings.checks_contents || !call.subject || !call.is_judged() ||
        !is_filled(*call.subject)) {
      return;
    }
    state.driver.despite_captures([&] {
      state.driver.fill_words(made.address, kUnwritten, made.size / sizeof kUnwritten, made.stream);
    });
  }

  static void before(Call& call, const events::Run& /*run*/) { note_skipped_work(call.state()); }
  static void before(Call& call, const events::Enter& /*call*/) { note_skipped_work(call.state()); }

  static void after(Call& call, const events::Copy& copy) {
    State& state = call.state();
    if (!state.settings.checks_contents || !call.has_succeeded() || !call.is_judged() ||
        copy.stream == 0 || state.is_capturing(copy.stream)) {
      return;
    }
    for (const Transfer& transfer : copy.transfers) {
      const std::uint64_t from = transfer.source.address + transfer.source.offset;
      const std::optional<track::Item> block = state.find_block(from);
      if (transfer.source.array == 0 && block && block->is_live() && is_filled(*block) &&
          !state.lacks.may_have_written(block->serial) && has_arrived(state, copy, transfer) &&
          is_all_unwritten(transfer)) {
        call.report(about(*block, Kind::uninitialized_read, from)
                        .with(Use::source)
                        .with(Fact::size, transfer.width * transfer.height * transfer.depth));
      }
    }
  }

 private:
  static bool is_filled(const track::Item& block) {
    return &block.resource() == &resources::device_memory ||
           &block.resource() == &resources::stream_ordered_memory;
  }

  static void note_skipped_work(State& state) {
    if (state.settings.checks_contents && !state.settings.runs_kernels) {
      state.note_skipped_work();
    }
  }

  // A copy to pageable memory is always complete when it returns.
  static bool has_arrived(State& state, const events::Copy& copy, const Transfer& transfer) {
    if (transfer.destination.declared == Declared::absent) return false;
    const track::Place place = locate(transfer.destination.address, state);
    return place.where == Where::pageable || (copy.is_blocking && place.where == Where::live &&
                                              !is_on_device(place.block.resource().space) &&
                                              place.block.resource().space != Space::none);
  }

  static bool is_all_unwritten(const Transfer& transfer) {
    if (transfer.width < sizeof kUnwritten) return false;
    for (std::uint64_t row = 0; row < transfer.height * transfer.depth; ++row) {
      const auto start = [&](const Side& side) {
        return side.address + side.offset + row % transfer.height * side.pitch +
               row / transfer.height * side.slice_pitch;
      };
      const auto* bytes = reinterpret_cast<const std::uint8_t*>(start(transfer.destination));
      for (std::uint64_t i = 0, from = start(transfer.source); i < transfer.width; ++i) {
        if (bytes[i] != static_cast<std::uint8_t>(kUnwritten >> (from + i) % 4 * 8)) return false;
      }
    }
    return transfer.height * transfer.depth != 0;
  }
};

}  // namespace cuguard::checks
