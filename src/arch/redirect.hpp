// Rewrites the first instructions of functions so that they jump elsewhere.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "arch/decoder.hpp"
#include "arch/entry.hpp"

namespace cuguard::arch {

// Changes code in one module that nothing runs yet. Redirections take effect in commit().
class Redirector {
 public:
  // The module spans [begin, end). Room is made for `most` redirections.
  Redirector(std::uintptr_t begin, std::uintptr_t end, std::size_t most);

  // Calls of `function` go to `target` instead. These return false if that cannot be done safely.
  bool replace(std::span<std::uint8_t> function, void* target);

  // Calls of `function` enter cuguard with `binding`. If `real` is null, it is given a function
  // that does what `function` did. The binding must live for ever.
  bool intercept(std::span<std::uint8_t> function, const void* binding, void*& real);

  bool commit();

  // Where the function goes on, if all that it does ends in one jump. Otherwise null.
  const std::uint8_t* tail_call_of(std::span<const std::uint8_t> function);

  // Mapped memory, to be unmapped once the module is gone. It may be empty.
  [[nodiscard]] std::span<std::uint8_t> islands() const {
    return {islands_, islands_ != nullptr ? size_ : 0};
  }

  static bool is_redirected(std::span<const std::uint8_t> function) { return function[0] == kJump; }

 private:
  static constexpr std::uint8_t kJump = 0xe9;  // jmp rel32

  struct Patch {
    std::uint8_t* entry;
    const std::uint8_t* island;
  };

  [[nodiscard]] bool has_room(std::span<const std::uint8_t> function) const;
  std::uint8_t* relocate_start(std::span<const std::uint8_t> function);
  void emit(std::span<const std::uint8_t> bytes);
  void emit_address(const void* address);
  void emit_jump(const void* target);

  Decoder decoder_;
  std::size_t size_;
  std::uint8_t* islands_;  // Code within a 32-bit jump of the module. Null if there is no room.
  std::uint8_t* next_;
  std::vector<Patch> patches_;
};

}  // namespace cuguard::arch
