#include "checks/twins/bounds.hpp"

#include "checks/launches/rules.hpp"
#include "text/bytes.hpp"

namespace cuguard::checks {
namespace {

using twin::Origin;

std::uint64_t indices_for(const twin::Word& word, const Bound& bound) {
  // No index reaches farther, and these leave room to add.
  constexpr std::uint64_t kFar = std::uint64_t{1} << 62;
  const auto from_word = [&](std::uint64_t address) {
    return static_cast<std::int64_t>(std::min(address, kFar) - std::min(bound.word, kFar)) -
           word.shift;
  };
  const auto at_most = [&](std::int64_t bytes) {
    return bytes / word.scale - (bytes % word.scale < 0 ? 1 : 0);
  };
  const std::int64_t least = word.kind == twin::Word::kSignedIndices ? INT32_MIN : 0;
  const std::int64_t lowest = std::max(-at_most(-from_word(bound.low)), least);
  const std::int64_t highest = std::min(
      at_most(from_word(bound.high) - static_cast<std::int64_t>(word.span)), least + UINT32_MAX);
  if (highest < lowest || bound.word % word.alignment != 0) return 0;
  return static_cast<std::uint32_t>(lowest) |
         std::min<std::uint64_t>(highest - lowest + 1, UINT32_MAX) << 32;
}

std::uint64_t value_of(const twin::Word& word, const Flight& flight) {
  switch (word.kind) {
    case twin::Word::kMailbox:
      return flight.twin->post->device_address();
    case twin::Word::kLaunch:
      return std::uint64_t{flight.id} << twin::Record::kSiteBits;
    case twin::Word::kLow:
      return flight.bounds[word.origin].low;
    case twin::Word::kSignedIndices:
    case twin::Word::kUnsignedIndices:
      return indices_for(word, flight.bounds[word.origin]);
    case twin::Word::kLimit:
      break;
  }
  const Bound& bound = flight.bounds[word.origin];
  const std::uint64_t size = bound.high - bound.low;
  return size >= word.span && bound.word % word.alignment == 0 ? size - word.span + 1 : 0;
}

}  // namespace

const track::Item* block_just_after(std::uint64_t address, track::Tracker& tracker) {
  // Less than half of a red zone, so that what overruns one block is not taken for the next one's.
  constexpr std::uint64_t kReach = 64;
  const track::Item* block = tracker.find(address + kReach);
  return block != nullptr && block->is_live() && block->address > address ? block : nullptr;
}

void Bounds::place_in(Bound& bound, const track::Item& block, track::Tracker& tracker) {
  bound = {bound.word, block.address, block.end(), Where::live, block};
  if (block.is_tensor()) {
    const auto is_clear = [&](std::uint64_t address) {
      const track::Item* other = tracker.pooled.find(address);
      return other == nullptr || !other->is_live();
    };
    bound.is_clear_before = is_clear(block.address - 1);
    bound.is_clear_behind = is_clear(block.end());
  }
  const Space space = block.resource().space;
  if (!may_span_blocks(space)) return;
  if (run_at_ != tracker.sites.moment() || bound.word - run_.address >= run_.size) {
    const auto is_part = [&](const track::Item* other) {
      return other != nullptr && other->is_live() && other->resource().space == space;
    };
    for (const track::Item* next = nullptr; is_part(next = tracker.blocks.find(bound.low - 1));) {
      bound.low = next->address;
    }
    for (const track::Item* next = nullptr; is_part(next = tracker.blocks.find(bound.high));) {
      bound.high = next->end();
    }
    run_ = {bound.low, bound.high - bound.low};
    run_at_ = tracker.sites.moment();
  }
  bound.low = run_.address;
  bound.high = run_.address + run_.size;
}

void Bounds::place(Bound& bound, track::Tracker& tracker, bool is_in_graph) {
  const auto is_stale = [&](const track::Item* block) {
    return is_in_graph && block != nullptr && block->is_tensor();
  };
  const track::Item* block = tracker.find(bound.word);
  if (is_stale(block)) block = tracker.blocks.find(bound.word);
  // A pointer for indices that start at 1.
  if (block == nullptr || bound.word > block->end()) {
    const track::Item* next = block_just_after(bound.word, tracker);
    if (next != nullptr && !is_stale(next)) block = next;
  }
  if (block != nullptr && block->is_live()) place_in(bound, *block, tracker);
}

std::vector<Bound> Bounds::tensors_in(const track::Kernel& kernel, const Arguments& arguments) {
  std::vector<Bound> tensors;
  const auto tracker = state_.tracker.lock();
  for (const Word& word : collect_words(kernel, arguments, true)) {
    const track::Item* piece = tracker->pooled.find(word.value);
    if (piece == nullptr || !piece->is_tensor() || !piece->is_live()) continue;
    place_in(tensors.emplace_back(Bound{word.value}), *piece, *tracker);
  }
  return tensors;
}

// Memory that cuguard does not know of lets every access pass, and what is no memory none.
void Bounds::place_elsewhere(Bound& bound, bool is_in_graph) {
  const track::Place place = locate(bound.word, state_);
  bound.where = place.where;
  bound.block = place.block;
  // By a graph's launch, there may be memory that there is not now.
  const bool may_be_memory =
      place.where == Where::pageable
          ? state_.device_reads_pageable()
          : is_in_graph || (place.where != Where::freed && place.where != Where::nowhere);
  if (may_be_memory) bound = {bound.word, 0, UINT64_MAX, Where::device};
}

bool Bounds::fill_in(Flight& flight, const Arguments& arguments, std::span<const Bound> captured) {
  const Twin& twin = *flight.twin;
  const std::vector<track::Parameter>& parameters = twin.kernel->parameters;
  if (!parameters.empty()) {
    flight.arguments.resize(parameters.back().offset + parameters.back().size);
  }
  for (std::size_t index = 0; index < parameters.size(); ++index) {
    const std::string_view bytes = bytes_of(arguments, index, parameters[index]);
    if (bytes.size() != parameters[index].size) return false;
    std::ranges::copy(bytes, flight.arguments.data() + parameters[index].offset);
  }

  const std::vector<Origin>& origins = twin.plan.origins;
  flight.bounds.resize(origins.size());
  {
    const auto tracker = state_.tracker.lock();
    flight.moment = tracker->sites.moment();
    for (std::size_t index = 0; index < origins.size(); ++index) {
      const Origin& origin = origins[index];
      Bound& bound = flight.bounds[index];
      if (origin.kind != Origin::kParameter) continue;
      bound.word = *read_at<std::uint64_t>(flight.packed(),
                                           parameters[origin.parameter].offset + origin.offset);
      bound.low = bound.high = bound.word;
      bound.where = bound.word < track::kLowestAddress ? Where::null : Where::nowhere;
      if (!track::could_be_address(bound.word)) continue;
      const auto tensor = std::ranges::find(captured, bound.word, &Bound::word);
      if (tensor != captured.end()) {
        bound = *tensor;
      } else {
        place(bound, *tracker, flight.replay != nullptr);
      }
    }
  }
  for (Bound& bound : flight.bounds) {
    if (bound.where == Where::nowhere && track::could_be_address(bound.word)) {
      place_elsewhere(bound, flight.replay != nullptr);
    }
  }
  return true;
}

// All twins of a kernel number the origins in its parameters alike.
void board(Flight& flight, std::shared_ptr<const Twin> twin) {
  const std::vector<Origin>& origins = twin->plan.origins;
  flight.bounds.resize(origins.size());
  for (std::size_t index = 0; index < origins.size(); ++index) {
    const Origin& origin = origins[index];
    Bound& bound = flight.bounds[index];
    if (origin.kind == Origin::kVariable) {
      bound.word = bound.low = twin->variables[index].address;
      bound.high = bound.low + twin->variables[index].size;
    } else if (origin.is_relative()) {
      bound.high =
          origin.kind == Origin::kDynamicShared ? flight.geometry.shared_bytes : origin.size;
    }
  }
  flight.twin = std::move(twin);
}

void prepare(Substitute& substitute, const Flight& flight) {
  const Twin& twin = *flight.twin;
  substitute.kernel = twin.function;
  for (const twin::Word& word : twin.plan.words) substitute.words.push_back(value_of(word, flight));
  substitute.packed = flight.arguments;
  for (const track::Parameter& parameter : twin.kernel->parameters) {
    substitute.arguments.push_back(substitute.packed.data() + parameter.offset);
  }
  substitute.arguments.push_back(substitute.words.data());
}

}  // namespace cuguard::checks
