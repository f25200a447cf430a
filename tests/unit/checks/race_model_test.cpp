// Random programs of streams, events, syncs and copies, against a model that keeps every operation,
// every byte of it, and all that comes before it.

#include <bitset>

#include "checks/program.hpp"
#include "random_programs.hpp"

namespace cuguard::test {
namespace {

constexpr std::size_t kMostSteps = 150;
constexpr std::uint64_t kRacedBytes = 64;
constexpr Handle kRacedHandle{&resources::k_cudnnHandle_t, 0x600};

using Pairs = std::vector<std::pair<StackId, StackId>>;  // The earlier, and the later.

class RaceModel {
 public:
  using Set = std::bitset<4 * kMostSteps>;
  using Bytes = std::set<std::uint64_t>;

  struct Stream {
    StreamKind kind;
    ContextId context;
    std::size_t id;

    bool operator==(const Stream&) const = default;
  };

  // Returns all that it comes after, and itself.
  Set queue(const Stream& stream, const Set& awaited = {}) {
    Set before = known | awaited;
    for (const Node& earlier : nodes_) {
      const auto [first, second] = std::minmax(earlier.stream.kind, stream.kind);
      const bool is_implied = earlier.stream.context == stream.context &&
                              first == StreamKind::legacy && second != StreamKind::non_blocking;
      if (earlier.stream == stream || is_implied) before |= earlier.before;
    }
    return add(stream, before);
  }

  Pairs access(const Stream& stream, StackId stack, const Bytes& read, const Bytes& written) {
    queue(stream);
    const std::size_t own = nodes_.size() - 1;
    nodes_[own].stack = stack;
    nodes_[own].read = read;
    nodes_[own].written = written;
    Pairs races;
    for (std::size_t index = own; index-- != 0;) {
      const Node earlier = nodes_[index];
      if (nodes_[own].before[index] ||
          !(meet(earlier.written, read) || meet(earlier.written, written) ||
            meet(earlier.read, written))) {
        continue;
      }
      races.emplace_back(earlier.stack, stack);
      // From here on, the program is taken to have the fix.
      nodes_[own].before |= all_where([&](const Stream& each) { return each == earlier.stream; });
      if (is_default(stream.kind) && !is_default(earlier.stream.kind)) {
        add(earlier.stream, nodes_[own].before);
      }
    }
    return races;
  }

  template <class Test>
  Set all_where(Test test) const {
    Set all;
    for (const Node& node : nodes_) {
      if (test(node.stream)) all |= node.before;
    }
    return all;
  }

  Set known;  // By the host.

 private:
  struct Node {
    Stream stream;
    Set before;
    StackId stack = 0;
    Bytes read = {};
    Bytes written = {};
  };

  Set add(const Stream& stream, Set before) {
    return nodes_.emplace_back(Node{stream, before.set(nodes_.size())}).before;
  }

  static bool meet(const Bytes& a, const Bytes& b) {
    return std::ranges::any_of(a, [&](std::uint64_t byte) { return b.contains(byte); });
  }

  std::vector<Node> nodes_;
};

class RandomStreams {
 public:
  RandomStreams() {
    program_.start(Program::kWithStreams);
    program_.tell(events::Create{kRacedHandle});
    for (std::uint64_t& block : blocks_) block = program_.allocate(kRacedBytes);
    for (std::size_t slot = 0; slot < streams_.size(); ++slot) make_stream(slot);
  }
  RandomStreams(const RandomStreams&) = delete;
  RandomStreams& operator=(const RandomStreams&) = delete;
  ~RandomStreams() { FakeDriver::contexts = {1}; }

  // Returns how many races it has made.
  std::size_t step() {
    const std::size_t slot = pick(streams_.size() + 2);
    const ContextId context = program_.driver.current_context();
    const bool is_made = slot < streams_.size();
    const StreamId handle = is_made ? kStream + slot : slot - streams_.size() + kLegacyStream;
    const auto kind = handle == kLegacyStream ? StreamKind::legacy : StreamKind::per_thread;
    const RaceModel::Stream stream = is_made ? streams_[slot] : RaceModel::Stream{kind, context, 0};
    const std::uint64_t event = 0x900 + pick(3);

    const std::size_t choice = pick(60);
    if (choice < 16) return copy(handle, stream, choice);
    if (choice >= 48) return compute(handle, stream);
    if (choice >= 40) {
      program_.tell(events::Order{handle});
      model_.queue(stream);
    } else if (choice < 24) {
      program_.tell(events::RecordEvent{event, handle});
      events_[event] = model_.queue(stream);
    } else if (choice < 33) {
      program_.tell(events::AwaitEvent{event, handle});
      model_.queue(stream, events_[event]);
    } else if (choice == 33) {
      program_.tell(events::StreamIdle{handle});
      model_.known |= model_.queue(stream);
    } else if (choice == 34) {
      program_.tell(events::EventDone{event});
      model_.known |= events_[event];
    } else if (choice == 35) {
      program_.tell(events::ContextIdle{0});
      model_.known |= model_.all_where([=](const auto& each) { return each.context == context; });
    } else if (choice == 36) {
      program_.submit(events::Destroy{{&resources::k_CUevent, event}});
      events_.erase(event);
    } else if (choice == 37) {
      FakeDriver::contexts = {1 + pick(2)};
    } else if (is_made) {
      program_.submit(events::Destroy{{&resources::k_CUstream, handle}});
      make_stream(slot);
    }
    return 0;
  }

 private:
  void make_stream(std::size_t slot) {
    const bool is_blocking = pick(2) == 0;
    const ContextId context = program_.driver.current_context();
    streams_.at(slot) = {is_blocking ? StreamKind::blocking : StreamKind::non_blocking, context,
                         ++made_};
    program_.driver.stream_contexts[kStream + slot] = context;
    program_.driver.blocking.erase(kStream + slot);
    if (is_blocking) program_.driver.blocking.insert(kStream + slot);
  }

  static Side side_in(std::uint64_t block, const Transfer& box, RaceModel::Bytes& bytes) {
    Side side{Declared::device, block, 0, box.width + pick(4)};
    side.slice_pitch = side.pitch * (box.height + pick(2));
    const std::uint64_t span =
        (box.depth - 1) * side.slice_pitch + (box.height - 1) * side.pitch + box.width;
    side.offset = pick(kRacedBytes - span + 1);
    for (std::uint64_t byte = 0; byte < box.width * box.height * box.depth; ++byte) {
      const std::uint64_t row = byte / box.width;
      bytes.insert(block + side.offset + row / box.height * side.slice_pitch +
                   row % box.height * side.pitch + byte % box.width);
    }
    return side;
  }

  // A memset, a copy on the device, an upload or a download; of which some are waited for.
  std::size_t copy(StreamId handle, const RaceModel::Stream& stream, std::size_t form) {
    Transfer box{.destination = {Declared::host, kHostMemory},
                 .source = {Declared::host, kHostMemory},
                 .width = 1 + pick(4),
                 .height = 1 + pick(3),
                 .depth = 1 + pick(2),
                 .is_memset = form < 6};
    RaceModel::Bytes read;
    RaceModel::Bytes written;
    const std::size_t target = pick(2);
    const bool is_download = form == 15;
    if (!is_download) box.destination = side_in(blocks_.at(target), box, written);
    if (form >= 8) box.source = side_in(blocks_.at(1 - target), box, read);
    if (box.is_memset) box.source = {};
    const bool is_blocking = form == 14 && is_default(stream.kind);

    const std::size_t races = compare(stream, read, written, [&] {
      program_.submit(events::Copy{{handle}, {&box, 1}, is_blocking, !is_blocking});
    });
    if (is_download || is_blocking) model_.known |= model_.queue(stream);
    return races;
  }

  // A library's call that reads a part of one block, and writes a part of the other.
  std::size_t compute(StreamId handle, const RaceModel::Stream& stream) {
    const auto part_of = [](std::uint64_t block, Action action, RaceModel::Bytes& bytes) {
      const std::uint64_t size = 1 + pick(16);
      const std::uint64_t address = block + pick(kRacedBytes - size + 1);
      for (std::uint64_t byte = 0; byte < size; ++byte) bytes.insert(address + byte);
      return Operand{.name = "x", .address = address, .bytes = size, .action = action};
    };
    RaceModel::Bytes read;
    RaceModel::Bytes written;
    const std::size_t target = pick(2);
    const std::array operands{part_of(blocks_.at(1 - target), Action::reads, read),
                              part_of(blocks_.at(target), Action::writes, written)};
    program_.tell(events::SetStream{kRacedHandle, handle});
    return compare(stream, read, written, [&] {
      program_.submit(events::Compute{{}, operands, {}, {}, {kRacedHandle}}, status::success,
                      kLibraryCall);
    });
  }

  std::size_t compare(const RaceModel::Stream& stream, const RaceModel::Bytes& read,
                      const RaceModel::Bytes& written, const std::function<void()>& call) {
    FakeHost& host = program_.host;
    host.stack = host.ledger.add_stack({}, {}, 0);
    call();
    Pairs found;
    for (const Finding& finding : std::exchange(host.findings, {})) {
      RC_ASSERT(finding.kind == Kind::stream_race);
      found.emplace_back(finding.stack(Role::raced), finding.stack());
    }
    RC_ASSERT(found == model_.access(stream, host.stack, read, written));
    return found.size();
  }

  Program program_;
  RaceModel model_;
  std::array<std::uint64_t, 2> blocks_{};
  std::array<RaceModel::Stream, 4> streams_{};
  std::map<std::uint64_t, RaceModel::Set> events_;
  std::size_t made_ = 0;
};

TEST(RaceModel, HasExactlyTheRacesThatAreFound) {
  std::size_t races = 0;
  EXPECT_TRUE(holds_for_random_programs([&] {
    RandomStreams program;
    for (auto steps = *rc::gen::inRange<std::size_t>(0, kMostSteps); steps > 0; --steps) {
      races += program.step();
    }
  }));
  EXPECT_GT(races, 0U);
}

}  // namespace
}  // namespace cuguard::test
