// What calls are given: handles, addresses, the sides of a copy, tensors and kernel arguments.
#pragma once

#include <algorithm>
#include <boost/container/small_vector.hpp>
#include <cstdint>
#include <string_view>
#include <vector>

#include "model/kernel_checks.hpp"
#include "model/resource.hpp"
#include "model/stream_checks.hpp"

namespace cuguard {

// The driver's handles. A context is zero if there is none.
using ContextId = std::uint64_t;
using StreamId = std::uint64_t;

// What the stream zero means, by how the program was built.
inline constexpr StreamId kLegacyStream = 1;
inline constexpr StreamId kPerThreadStream = 2;

struct Handle {
  const Resource* resource = nullptr;
  std::uint64_t value = 0;
  ContextId context = 0;  // Also part of the identity of a numbered handle that has one.
};

// What an address points at.
enum class Where {
  null,
  live,      // In a tracked block, or its red zone.
  freed,     // In a tracked block that was released, and has no new owner.
  device,    // Untracked device memory: a symbol, or a graph's own memory.
  shared,    // Untracked memory that both sides can reach.
  pageable,  // Ordinary host memory.
  nowhere,
};

// What the call says that one side of a copy is.
enum class Declared { host, device, either, absent };

struct Side {
  Declared declared = Declared::absent;  // Absent for an array, and for a memset's source.
  std::uint64_t address = 0;
  std::uint64_t offset = 0;  // Of the first byte copied.
  std::uint64_t pitch = 0;
  std::uint64_t slice_pitch = 0;
  std::uint64_t array = 0;

  // An array's layout is not known, so its rows are taken to be farther apart than any are long.
  static Side in_array(std::uint64_t array, std::uint64_t byte, std::uint64_t row = 0,
                       std::uint64_t slice = 0) {
    constexpr std::uint64_t kPitch = std::uint64_t{1} << 24;
    constexpr std::uint64_t kSlicePitch = kPitch << 20;
    return {Declared::absent, 0,           byte + row * kPitch + slice * kSlicePitch,
            kPitch,           kSlicePitch, array};
  }
};

// One copy or memset.
struct Transfer {
  Side destination;
  Side source;
  std::uint64_t width = 0;  // In bytes.
  std::uint64_t height = 1;
  std::uint64_t depth = 1;
  bool is_memset = false;
  bool reads_early = false;  // Its source is not read in the order of its stream.
};

Touch touch_of(const Transfer& transfer, const Side& side, Action action);

struct Shape {
  using Sizes = boost::container::small_vector<std::int64_t, 5>;

  Sizes dimensions;
  Sizes strides;                   // In elements. Empty if the tensor is packed.
  std::uint64_t element_bits = 0;  // Zero if unknown.

  // One that has memory, of a size that is not known.
  static Shape unknown() { return {{1}, {}, 0}; }

  [[nodiscard]] bool is_empty() const {
    return std::ranges::any_of(dimensions, [](std::int64_t size) { return size <= 0; });
  }
  // From the first element to the last. Zero if unknown.
  [[nodiscard]] std::uint64_t bytes() const;
  [[nodiscard]] bool is_packed_in_order() const;
};

// A tensor, a matrix, a vector or a workspace that a library call is given.
struct Operand {
  std::string_view name;
  std::uint64_t address = 0;
  Handle descriptor = {};   // If it has one, that gives its shape.
  std::uint64_t bytes = 0;  // Of a workspace, which has no shape.
  bool is_optional = false;
  Shape shape = {};
  std::string_view step_name = {};  // Such as "lda".
  std::int64_t step = 0;
  Range scalar = {};  // It goes unread if this is zero. The size is zero if it is not known.
  Action action = Action::reads;
  Share share = Share::all;
  bool may_be_hosts = false;
};

// Room for those of a batch normalization, which has the most among the calls that are common.
inline constexpr std::size_t kUsualOperands = 16;

// `shape` stands for the operand's own. The rows are empty if their size is not known.
Touch touch_of(const Operand& operand, const Shape& shape);

// The driver takes either a pointer to each argument, or all of them in one buffer.
struct Arguments {
  void* const* pointers = nullptr;
  std::string_view packed;
};

// What is launched in a kernel's place. Its arguments point into it, so it must stay put.
struct Substitute {
  std::uint64_t kernel = 0;
  boost::container::small_vector<void*, 16> arguments = {};
  // A copy of the kernel's own: those of a graph's node are valid only until it is changed.
  boost::container::small_vector<char, 64> packed = {};
  boost::container::small_vector<std::uint64_t, 24> words = {};
};

// A node of a graph. A child graph has one for its start, its own, and one for its end, all with
// the handle of its node.
struct GraphNode {
  std::uint64_t handle;
  std::uint64_t kernel = 0;
  Arguments arguments = {};
  std::uint64_t code = 0;  // The kernel's module or library.
  std::optional<Transfer> transfer = {};
  Range allocated = {};     // The block that it makes,
  std::uint64_t freed = 0;  // or frees.
  Geometry geometry = {};
  ContextId context = 0;                // The kernel's, if it is known.
  std::vector<std::size_t> after = {};  // The nodes that it depends on, by their places.
  Link link = {};
  bool may_change_on_device =
      false;  // Another kernel may give it other arguments, or another grid.
};

struct NodeOfGraph {
  std::uint64_t graph = 0;
  std::uint64_t node = 0;
};

}  // namespace cuguard
