#include "reach/tracer.hpp"

#include <gtest/gtest.h>

#include <list>

namespace cuguard::reach {
namespace {

constexpr std::uint64_t kBlock = 0x7000'0000'0000;
using Pointers = std::vector<std::uint64_t>;

Span span_of(const Pointers& words) {
  const auto begin = reinterpret_cast<std::uintptr_t>(words.data());
  return {begin, begin + words.size() * sizeof words[0]};
}

class Tracing : public testing::Test, public HostMemory {
 protected:
  std::optional<Link> find(std::uint64_t address) override {
    for (const Pointers& block : heap) {
      if (span_of(block).contains(address)) return Link{Keeper::heap_block, 0, span_of(block)};
    }
    return std::nullopt;
  }
  void for_each_part(Span span, const std::function<void(Span)>& visit) override { visit(span); }

  std::uint64_t on_heap(Pointers words) {
    return span_of(heap.emplace_back(std::move(words))).begin;
  }

  Target& add(Target::Shape shape, std::uint64_t address, std::uint64_t size) {
    return targets.emplace_back(Target{shape, {address, address + size}, true});
  }

  // One letter for each target: reached, or lost.
  std::string trace(const Pointers& globals, const Pointers& on_device = {}) {
    for (Target& target : targets) target.path.reset();
    Tracer tracer(targets);
    tracer.trace(Keeper::global, span_of(globals), *this);
    is_sure = tracer.trace_device([&](const Target& /*block*/) {
      return std::string(
          std::string_view(reinterpret_cast<const char*>(on_device.data()), 8 * on_device.size()));
    });
    std::string letters;
    for (const Target& target : targets) letters += target.path ? 'r' : 'l';
    return letters;
  }

  std::list<Pointers> heap;
  std::vector<Target> targets;
  bool is_sure = false;
};

TEST_F(Tracing, TakesAnyAddressInABlockButOnlyTheExactHandle) {
  add(Target::kBlock, kBlock, 100);
  add(Target::kHandle, kBlock + 4096, 0);
  EXPECT_EQ(trace({kBlock + 99, kBlock + 4096}), "rr");
  EXPECT_EQ(trace({kBlock - 1, kBlock + 100, kBlock + 4097}), "ll");
  targets[0].owns_end = true;
  EXPECT_EQ(trace({kBlock + 100}), "rl");
}

TEST_F(Tracing, ReachesAPieceAndItsBlockAtOnce) {
  add(Target::kBlock, kBlock, 1000);
  add(Target::kPiece, kBlock + 100, 100);
  EXPECT_EQ(trace({kBlock + 150}), "rr");
  EXPECT_EQ(trace({kBlock}), "rl");
}

TEST_F(Tracing, NamesTheRootAndTheLastLinkAndEndsInARing) {
  add(Target::kBlock, kBlock, 100);
  add(Target::kBlock, kBlock + 4096, 100);
  const std::uint64_t inner = on_heap({0, kBlock});
  heap.front()[0] = on_heap({inner + 8});
  on_heap({kBlock + 4096});
  const Pointers globals{0, heap.front()[0]};
  ASSERT_EQ(trace(globals), "rl");
  EXPECT_EQ(targets[0].path->root.extent.begin, span_of(globals).begin + 8);
  EXPECT_EQ(targets[0].path->last.extent.begin, inner);
}

TEST_F(Tracing, GoesOnFromOneMappingToTheNext) {
  for (std::uint64_t i = 0; i < 100'000; ++i) {
    add(Target::kBlock, kBlock + i * 4096, 4096).leads_to = kBlock + (i + 1) * 4096;
  }
  EXPECT_EQ(trace({kBlock + 4096}), "l" + std::string(99'999, 'r'));
}

TEST_F(Tracing, IsUnsureOnlyIfATableThatItNeedsCannotBeRead) {
  add(Target::kBlock, kBlock, 8).contents = Contents::on_device;
  add(Target::kBlock, kBlock + 4096, 8);
  EXPECT_EQ(trace({kBlock}, {kBlock + 4096}), "rr");
  EXPECT_EQ(trace({kBlock}), "rl");
  EXPECT_FALSE(is_sure);
  EXPECT_EQ(trace({}), "ll");
  EXPECT_TRUE(is_sure);
}

}  // namespace
}  // namespace cuguard::reach
