#include "checks/races/races.hpp"

#include "checks/findings.hpp"
#include "model/objects.hpp"

namespace cuguard::checks {
namespace {

// The facts and the stacks of one of a race's two sides.
struct Party {
  Fact call, kernel, work, action, stream, stream_setter;
  Role stack, stream_made_at, graph_launched_at;
};

// clang-format off
constexpr Party kLater{Fact::call, Fact::kernel, Fact::work, Fact::action, Fact::stream,
    Fact::stream_setter, Role::here, Role::stream, Role::launched};
constexpr Party kEarlier{Fact::raced_call, Fact::raced_kernel, Fact::raced_work, Fact::raced_action,
    Fact::raced_stream, Fact::raced_stream_setter, Role::raced, Role::raced_stream,
    Role::raced_launched};
// clang-format on

void describe(Finding& finding, const Party& party, const Access& access) {
  const Operation& operation = access.operation;
  if (operation.callee != nullptr) finding.with(party.call, operation.callee->name);
  if (operation.callee != nullptr && operation.work == Work::library) {
    finding.with(party.stream_setter, operation.callee->api->stream_setter);
  }
  if (operation.kernel != nullptr) finding.with(party.kernel, operation.kernel->name);
  finding.with(party.work, static_cast<std::uint64_t>(operation.work))
      .with(party.action, static_cast<std::uint64_t>(access.action))
      .with(party.stream, static_cast<std::uint64_t>(operation.stream.kind))
      .with(party.stack, operation.stack)
      .with(party.stream_made_at, operation.stream.made_at)
      .with(party.graph_launched_at, operation.graph_launched_at);
}

Finding about_array(State& state, std::uint64_t handle) {
  const auto tracker = state.tracker.lock();
  const track::Object* array = tracker->objects.find({&resources::k_CUarray, handle});
  return array != nullptr ? about(*array, Kind::stream_race) : Finding(Kind::stream_race);
}

Finding about_bytes(Call& call, Footprints& footprints, std::uint64_t address) {
  const std::optional<track::Item> block = call.subject ? call.subject : call.state().find(address);
  if (block && block->is_live()) return about(*block, Kind::stream_race, address);
  Finding finding(Kind::stream_race);
  if (const auto variable = footprints.variable_at(address)) {
    const auto& [symbol, bytes] = *variable;
    finding.bytes = bytes.size;
    finding.with(Fact::variable, symbol).with(Fact::offset, address - bytes.address);
  }
  return finding.with(Fact::address, address);
}

}  // namespace

StreamName name_of_stream(State& state, StreamId stream) {
  if (stream <= kPerThreadStream) {
    return {stream == kPerThreadStream ? StreamKind::per_thread : StreamKind::legacy};
  }
  const auto tracker = state.tracker.lock();
  const track::Object* object = tracker->objects.find({&resources::k_CUstream, stream});
  return {StreamKind::non_blocking, object != nullptr ? object->key().stack : 0};
}

std::pair<ContextId, StreamName> Races::ask_about(Call& call, StreamId stream) {
  State& state = call.state();
  StreamName name = name_of_stream(state, stream);
  if (is_default(name.kind)) return {call.context_of(stream), name};
  if (!state.driver.is_non_blocking(stream)) name.kind = StreamKind::blocking;
  const ContextId own = state.driver.context_of(stream);
  return {own != 0 ? state.contexts.of(own).id.load() : state.current_id(), name};
}

void Races::report(Call& call, const Race& race) {
  const BlockKey block = race.later.block;
  Finding finding = block != kGraphsOwn && block >= kOfAnArray
                        ? about_array(call.state(), block - kOfAnArray)
                        : about_bytes(call, footprints, race.bytes.address);
  if (!race.is_certain()) finding.severity = Severity::warning;
  describe(finding, kLater, race.later);
  describe(finding, kEarlier, race.earlier);
  call.state().host.report(finding.with(Fact::size, race.bytes.size)
                               .with_flag(Fact::is_recorded_early, race.is_recorded_early)
                               .with_flag(Fact::is_within_graph, race.is_within_graph));
}

}  // namespace cuguard::checks
