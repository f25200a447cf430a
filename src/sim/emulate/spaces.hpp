// Finds the bytes behind an address in any state space, or faults as hardware does.
#pragma once

#include "sim/emulate/block.hpp"

namespace cuguard::emulate {

// Generic addresses of the spaces that are not global. Linux maps nothing near them.
inline constexpr std::uint64_t kWindowSize = std::uint64_t{1} << 32;
inline constexpr std::uint64_t kSharedWindow = 0x6f00'0000'0000;
inline constexpr std::uint64_t kLocalWindow = kSharedWindow + kWindowSize;
inline constexpr std::uint64_t kParameterWindow = kLocalWindow + kWindowSize;

// Zero for global and constant memory, whose addresses are generic as they are.
inline std::uint64_t window_of(Space space) {
  if (space == Space::shared) return kSharedWindow;
  if (space == Space::local) return kLocalWindow;
  return space == Space::parameter ? kParameterWindow : 0;
}

inline Space space_of(std::uint64_t address) {
  if (address - kSharedWindow < kWindowSize) return Space::shared;
  if (address - kLocalWindow < kWindowSize) return Space::local;
  return address - kParameterWindow < kWindowSize ? Space::parameter : Space::global;
}

enum class Access { read, write, atomic };

// One instruction's way to memory. It remembers the last region, as the next lane's is the same.
class Accessor {
 public:
  Accessor(Warp& warp, Space space, Access access)
      : warp_(warp),
        space_(space),
        access_(access),
        window_(window_of(space)),
        mask_(window_ != 0 ? kWindowSize - 1 : ~Bits{0}) {}

  // `size` is a power of two, and at most 16. Throws Stop.
  [[gnu::always_inline]] char* at(std::uint64_t address, std::uint64_t size, unsigned lane) {
    address = window_ + (address & mask_);
    if (address % size != 0 || !region_.holds(address)) [[unlikely]] {
      region_ = find(warp_, space_, access_, address, size, lane);
    }
    return region_.bytes_at(address) + lane * region_.lane_stride;
  }

 private:
  static Region find(Warp& warp, Space space, Access access, std::uint64_t address,
                     std::uint64_t size, unsigned lane);

  Warp& warp_;
  const Space space_;
  const Access access_;
  const std::uint64_t window_;
  const std::uint64_t mask_;
  Region region_;
};

}  // namespace cuguard::emulate
