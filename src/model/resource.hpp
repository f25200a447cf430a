// The types of thing that a program creates and has to release.
#pragma once

#include <cstdint>
#include <string_view>

#include "model/function.hpp"

namespace cuguard {

// Where a resource's bytes are counted. Stored in ledgers: append, never reorder.
enum class Space : std::uint8_t {
  none,  // Holds no memory of its own: a stream, a descriptor, a view of other memory.
  device,
  stream_ordered,
  managed,
  array,
  virtual_memory,
  pinned,
  registered,
  tensor,  // No resource's: the series of what frameworks hand out from the spaces above.
};
inline constexpr std::size_t kSpaceCount = 9;

constexpr bool is_on_device(Space space) {
  return space != Space::none && space != Space::pinned && space != Space::registered &&
         space != Space::tensor;
}

// What a site's memory is to a framework's pool. Stored in ledgers: append, never reorder.
enum class PoolPart : std::uint8_t { none, segment, tensor };

// Device memory is held from the driver, or in use. In use, tensors count in place of the segments
// that they are carved from.
constexpr bool is_in_use(Space space, PoolPart part) {
  return part == PoolPart::none ? is_on_device(space) : part == PoolPart::tensor;
}

// Device memory, added up by where it is.
struct PoolBytes {
  void add(Space space, PoolPart part, std::uint64_t bytes) {
    if (part == PoolPart::tensor) tensors += bytes;
    if (is_on_device(space)) (part == PoolPart::none ? outside : reserved) += bytes;
  }

  std::uint64_t tensors = 0;
  std::uint64_t reserved = 0;  // The tensors are in this.
  std::uint64_t outside = 0;
};

// How much of a framework's pool can be seen. Stored in ledgers: append, never reorder.
enum class PoolView : std::uint32_t { segments, rounded_tensors, tensors };

// Neighbouring mappings, and neighbouring registered ranges, may be used as one buffer.
constexpr bool may_span_blocks(Space space) {
  return space == Space::virtual_memory || space == Space::registered;
}

std::string_view name_of(Space space);

// Who can touch a block.
enum class Reach : std::uint8_t { device, shared };

// Release functions that may stand in for each other share a Releaser.
enum class Releaser : std::uint8_t {
  destroy,
  device_free,
  host_free,
  unregister,
  ipc_close,
  unmap,
  pool_free,
  libc,
  framework,
};

struct Resource {
  std::string_view name;
  std::string_view release;
  std::string_view driver_release = {};
  Space space = Space::none;
  Releaser releaser = Releaser::destroy;
  Reach reach = Reach::device;
  bool dies_with_context = false;
  bool is_library_handle = false;
  bool is_numbered = false;    // Its handles are small integers, which other types use too.
  bool is_plain_data = false;  // Destroying it frees host memory and does nothing else.

  bool is_counted = false;    // Getting it again gives the same handle, and takes another release.
  bool has_defaults = false;  // A new descriptor may be used without being set.

  // The release function in the vocabulary of the call that created the resource.
  [[nodiscard]] std::string_view release_for(Layer layer) const {
    return driver_release.empty() || layer == Layer::runtime ? release : driver_release;
  }

  [[nodiscard]] bool is_tensor() const { return releaser == Releaser::framework; }
  // Whether a pool carves it from a block.
  [[nodiscard]] bool is_piece() const { return releaser == Releaser::pool_free || is_tensor(); }
};

// Who answers for a resource. Stored in ledgers: append, never reorder.
enum class Holder : std::uint8_t {
  program,
  handle,   // A library made it while it created a handle, and frees it with the handle.
  library,  // A library made it for itself.
  ignored,  // The program asked for it not to be judged.
};

namespace resources {

constexpr Resource memory(std::string_view name, std::string_view release,
                          std::string_view driver_release, Space space, Releaser releaser,
                          Reach reach, bool dies_with_context) {
  return {name, release, driver_release, space, releaser, reach, dies_with_context};
}

// clang-format off
inline constexpr Resource device_memory = memory("device memory", "cudaFree", "cuMemFree",
    Space::device, Releaser::device_free, Reach::device, true);
inline constexpr Resource stream_ordered_memory = memory("stream-ordered memory", "cudaFreeAsync",
    "cuMemFreeAsync", Space::stream_ordered, Releaser::device_free, Reach::device, false);
inline constexpr Resource graph_memory = memory("graph memory", "cudaFree", "cuMemFree",
    Space::stream_ordered, Releaser::device_free, Reach::device, false);
inline constexpr Resource host_pool_memory = memory("stream-ordered host memory", "cudaFreeAsync",
    "cuMemFreeAsync", Space::pinned, Releaser::device_free, Reach::shared, false);
inline constexpr Resource managed_memory = memory("managed memory", "cudaFree", "cuMemFree",
    Space::managed, Releaser::device_free, Reach::shared, true);
inline constexpr Resource pinned_memory = memory("pinned memory", "cudaFreeHost", "cuMemFreeHost",
    Space::pinned, Releaser::host_free, Reach::shared, true);
inline constexpr Resource registered_memory = memory("registered memory", "cudaHostUnregister",
    "cuMemHostUnregister", Space::registered, Releaser::unregister, Reach::shared, true);
inline constexpr Resource ipc_memory = memory("imported IPC memory", "cudaIpcCloseMemHandle",
    "cuIpcCloseMemHandle", Space::none, Releaser::ipc_close, Reach::device, true);
inline constexpr Resource imported_pool_memory = memory("imported pool memory", "cudaFreeAsync",
    "cuMemFreeAsync", Space::none, Releaser::device_free, Reach::device, false);
inline constexpr Resource mapping = memory("mapped virtual memory", "cuMemUnmap", "",
    Space::virtual_memory, Releaser::unmap, Reach::shared, false);
inline constexpr Resource pool_memory = memory("pool memory", "its pool's free function", "",
    Space::none, Releaser::pool_free, Reach::shared, false);
inline constexpr Resource tensor = memory("tensor", "del", "",
    Space::none, Releaser::framework, Reach::device, false);
inline constexpr Resource shared_tensor = memory("tensor", "del", "",
    Space::none, Releaser::framework, Reach::shared, false);
// clang-format on

}  // namespace resources

}  // namespace cuguard
