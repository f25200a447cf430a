// Tells of a machine instruction what is needed to move it elsewhere.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

struct cs_insn;

namespace cuguard::arch {

struct Instruction {
  enum Kind {
    kPlain,
    kCall,
    kJump,    // Always, and to `target`.
    kBranch,  // Perhaps, to `target`.
  };

  Kind kind = kPlain;
  bool leaves = false;  // It returns, or jumps to an address that is not known.
  std::size_t length = 0;
  // The address that it has as a distance from itself, of code or of data.
  const std::uint8_t* target = nullptr;
  // Where that distance is in it, if it is data's.
  std::size_t distance_at = 0;
};

class Decoder {
 public:
  Decoder();
  Decoder(const Decoder&) = delete;
  Decoder& operator=(const Decoder&) = delete;
  ~Decoder();

  // The first one of `code`.
  std::optional<Instruction> decode(std::span<const std::uint8_t> code);

 private:
  std::size_t handle_ = 0;
  cs_insn* decoded_ = nullptr;
};

}  // namespace cuguard::arch
