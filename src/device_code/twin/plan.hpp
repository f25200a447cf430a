// A twin is a kernel with checks added. Its plan says what it must be given at each launch, and
// what its records mean.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "device_code/proof/proof.hpp"
#include "model/kernel_checks.hpp"
#include "text/error.hpp"

namespace cuguard::ptx {
class Unit;
}

namespace cuguard::twin {

using ptx::Index;
using ptx::kNone;

// What an address is derived from, and must stay within.
struct Origin {
  enum Kind : std::uint8_t {
    kParameter,  // A word of one, which may be a pointer.
    kVariable,   // A __device__ or __constant__ one, which stays in the program's own module.
    kSharedArray,
    kDynamicShared,
    kFrame,      // The local memory of one call.
    kArguments,  // The place of a parameter itself, which is never checked.
  };

  // Whether its address is in the PTX, and so is zero for the host.
  [[nodiscard]] bool is_relative() const { return kind > kVariable; }
  // As far as the PTX tells.
  [[nodiscard]] proof::Argument as_argument() const {
    if (kind == kParameter || kind == kArguments) return {};
    return {is_relative() ? proof::Argument::kNarrowAddress : proof::Argument::kAddress, 0,
            std::max<std::uint64_t>(alignment, 1), 0, size};
  }

  Kind kind;
  std::string symbol = {};
  std::uint64_t size = 0;
  std::uint64_t alignment = 1;
  Index parameter = 0;
  std::uint64_t offset = 0;  // Of the word in the parameter.
};

// One word of the parameter that a twin takes after the kernel's own.
struct Word {
  enum Kind : std::uint8_t {
    kMailbox,
    kLaunch,  // As it stands in a record's code.
    kLow,     // Where the origin's memory starts.
    kLimit,   // At how many offsets from there `span` bytes fit: none, if the origin is misaligned.
    // For `span` bytes at `shift` + `scale` * a 32-bit index from the origin's word: the lowest
    // index that fits, and above that how many do.
    kSignedIndices,
    kUnsignedIndices,
  };

  auto operator<=>(const Word&) const = default;

  Kind kind;
  Index origin = kNone;
  std::uint64_t span = 0;
  std::uint64_t alignment = 1;
  std::int64_t scale = 0;
  std::int64_t shift = 0;
};

struct Place {
  KernelFrame frame;  // Its function is a symbol.
  Index caller = kNone;
};

// One access of the kernel's.
struct Member {
  std::uint64_t offset;  // From the lowest address of its check.
  std::uint64_t size;
  std::uint64_t alignment;
  AccessKind kind;
  bool is_float;
  Index place;
};

// Accesses at fixed distances from each other, which pass or fail together.
struct Check {
  ptx::Space space;
  bool is_of_contents = false;  // It looks for memory that was never written.
  std::vector<Member> members = {};
};

// What a record names. A check that fails makes one for each origin that its address may have.
struct Site {
  Index check;
  Index origin;  // kNone if it is not known; the record's offset is then the address.
};

struct Plan {
  std::vector<Origin> origins;
  std::vector<Word> words;
  std::vector<Place> places;
  std::vector<Check> checks;
  std::vector<Site> sites;
  bool may_wait = false;  // For other blocks, which then have to fit on the GPU beside it.
};

// Which of a twin's checks a launch can be proved to pass.
struct Prospect {
  // Whether a launch that asks for it gets it. Directives let one count clusters, or leave the
  // block to the kernel.
  [[nodiscard]] bool runs_with(const Geometry& geometry) const {
    const std::uint64_t threads = geometry.block.volume();
    return !counts_clusters && geometry.grid.volume() != 0 && threads != 0 &&
           (!has_fixed_block || threads == static_cast<std::uint64_t>(slice.most_threads));
  }

  proof::Slice slice;             // Its goals are the checks of bounds in the kernel itself.
  bool has_other_checks = false;  // In called functions, of loaded pointers, or of contents.
  bool counts_clusters = false;
  bool has_fixed_block = false;
};

struct Twin {
  std::string ptx;  // Its kernel has the original's name.
  Plan plan;
  Prospect prospect;
};

struct Wishes {
  bool checks_loaded_pointers = false;
  bool checks_contents = false;
  unsigned most_registers = 0;  // Zero for any number.
  // From a proof: the only statements of the kernel's that need their bounds checked.
  std::optional<std::vector<std::size_t>> doubtful = {};
};

// For PTX that can be read, but can have no twin.
struct Refusal : Error {
  Refusal(Omission omission, std::string_view name) : Error("{}", name), omission(omission) {}

  Omission omission;
};

// `units` were linked together, and there may be none. Throws Error.
Twin make_twin(std::span<const ptx::Unit* const> units, std::string_view kernel,
               const Wishes& wishes);

// Changes the most registers that were wished for a twin.
std::string with_most_registers(std::string_view ptx, unsigned before, unsigned after);

}  // namespace cuguard::twin
