// What checks inside kernels speak of.
#pragma once

#include <cstdint>
#include <string>

namespace cuguard {

enum class KernelChecks : std::uint8_t { off, on, all };

// Why a kernel ran without checks. Stored in ledgers: append, never reorder.
enum class Omission : std::uint32_t {
  none,
  no_ptx,
  unreadable,
  function_pointers,
  foreign_call,
  hidden_variable,
  not_compiled,
  does_not_fit,
  gpu_busy,
  fixed_graph,
  // It did not run at all.
  skipped_without_ptx,
  skipped_unmodelled,
  skipped_maths,  // The name is that of a library's function.
};

constexpr bool is_skipped(Omission omission) { return omission >= Omission::skipped_without_ptx; }

// Stored in ledgers too.
enum class AccessKind : std::uint8_t { read, write, atomic };

// The extents of a grid or a block, or a place in one.
struct Triple {
  bool operator==(const Triple&) const = default;

  // A place is stored as one number.
  static Triple unpack(std::uint64_t bits) {
    return {static_cast<std::uint32_t>(bits), static_cast<std::uint16_t>(bits >> 32),
            static_cast<std::uint16_t>(bits >> 48)};
  }
  [[nodiscard]] std::uint64_t pack() const {
    return x | std::uint64_t{y} << 32 | std::uint64_t{z} << 48;
  }

  [[nodiscard]] std::uint64_t volume() const { return std::uint64_t{x} * y * z; }
  [[nodiscard]] Triple place_of(std::uint32_t number) const {
    return {number % x, number / x % y, number / x / y};
  }

  std::uint32_t x = 1;
  std::uint32_t y = 1;
  std::uint32_t z = 1;
};

struct Geometry {
  bool operator==(const Geometry&) const = default;

  Triple grid;
  Triple block;
  std::uint32_t shared_bytes = 0;
};

// One frame inside a kernel. Without -lineinfo it has only a function.
struct KernelFrame {
  std::string function;
  std::string file;
  std::uint32_t line = 0;
};

// What --uninitialized fills memory with: a NaN as a float, and as a double when it is repeated.
inline constexpr std::uint32_t kUnwritten = 0x7ff7a5c3;

}  // namespace cuguard
