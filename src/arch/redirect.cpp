#include "arch/redirect.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cstring>

#include "text/bytes.hpp"

namespace cuguard::arch {
namespace {

constexpr std::size_t kJumpBytes = 5;
constexpr std::size_t kIslandBytes = 64;
constexpr std::uintptr_t kPage = 4096;

std::optional<std::int32_t> displacement(const std::uint8_t* from, const std::uint8_t* to) {
  const auto distance = static_cast<std::int64_t>(reinterpret_cast<std::uintptr_t>(to) -
                                                  reinterpret_cast<std::uintptr_t>(from));
  if (distance < INT32_MIN || distance > INT32_MAX) return std::nullopt;
  return static_cast<std::int32_t>(distance);
}

// Below the module if possible: above a program is where its heap grows.
std::uint8_t* map_near(std::uintptr_t begin, std::uintptr_t end, std::size_t size) {
  constexpr std::uintptr_t kStep = std::uintptr_t{1} << 20;
  for (const bool below : {true, false}) {
    for (std::uintptr_t gap = kStep; gap < 1536 * kStep; gap += gap / 256 + size) {
      if (below && gap + size > begin) break;
      auto* wanted =
          reinterpret_cast<void*>(round_up(below ? begin - gap - size : end + gap, kPage));
      void* mapped = mmap(wanted, size, PROT_READ | PROT_WRITE,
                          MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);
      if (mapped == wanted) return static_cast<std::uint8_t*>(mapped);
      if (mapped != MAP_FAILED) munmap(mapped, size);
    }
  }
  return nullptr;
}

// The end of the last bytes that, as a branch's distance, would lead into the first `length` ones.
std::size_t reach_of_start(std::span<const std::uint8_t> function, std::size_t length) {
  std::size_t end = function.size();
  // A distance of one byte reaches back this far.
  for (; end > length - INT8_MIN; --end) {
    std::int32_t distance = 0;
    std::memcpy(&distance, &function[end - sizeof distance], sizeof distance);
    if (end + distance < length) break;
  }
  return end;
}

// Whether anything in the function jumps to one of its first `length` bytes.
bool branches_into_start(Decoder& decoder, std::span<const std::uint8_t> function,
                         std::size_t length) {
  for (std::size_t at = 0, end = reach_of_start(function, length); at < end;) {
    const auto instruction = decoder.decode(function.subspan(at));
    if (!instruction) return true;
    at += instruction->length;
    if (instruction->kind != Instruction::kPlain && instruction->target >= function.data() &&
        instruction->target < function.data() + length) {
      return true;
    }
  }
  return false;
}

}  // namespace

Redirector::Redirector(std::uintptr_t begin, std::uintptr_t end, std::size_t most)
    : size_(round_up(most * kIslandBytes, kPage)),
      islands_(map_near(begin, end, size_)),
      next_(islands_) {}

void Redirector::emit(std::span<const std::uint8_t> bytes) {
  next_ = std::copy(bytes.begin(), bytes.end(), next_);
}

void Redirector::emit_address(const void* address) {
  emit({reinterpret_cast<const std::uint8_t*>(&address), sizeof address});
}

void Redirector::emit_jump(const void* target) {
  emit(std::to_array<std::uint8_t>({0xff, 0x25, 0, 0, 0, 0}));  // jmp *0(%rip)
  emit_address(target);
}

bool Redirector::has_room(std::span<const std::uint8_t> function) const {
  return islands_ != nullptr && next_ + kIslandBytes <= islands_ + size_ &&
         function.size() >= kJumpBytes && displacement(function.data(), next_ + kIslandBytes) &&
         displacement(function.data() + kJumpBytes, next_);
}

// Copies the instructions that the jump will overwrite, followed by a jump to the rest.
std::uint8_t* Redirector::relocate_start(std::span<const std::uint8_t> function) {
  std::uint8_t* copy = next_;
  std::size_t length = 0;
  while (length < kJumpBytes) {
    const auto instruction = decoder_.decode(function.subspan(length));
    if (!instruction) return nullptr;
    if (instruction->kind == Instruction::kJump) {
      emit_jump(instruction->target);
      return branches_into_start(decoder_, function, kJumpBytes) ? nullptr : copy;
    }
    if (instruction->kind != Instruction::kPlain) return nullptr;
    std::uint8_t* moved = next_;
    emit(function.subspan(length, instruction->length));
    if (instruction->target != nullptr) {
      const auto adjusted = displacement(next_, instruction->target);
      if (!adjusted) return nullptr;
      std::memcpy(moved + instruction->distance_at, &*adjusted, sizeof *adjusted);
    }
    length += instruction->length;
  }
  emit_jump(function.data() + length);
  return branches_into_start(decoder_, function, length) ? nullptr : copy;
}

bool Redirector::replace(std::span<std::uint8_t> function, void* target) {
  if (!has_room(function)) return false;
  patches_.push_back({function.data(), next_});
  emit_jump(target);
  return true;
}

bool Redirector::intercept(std::span<std::uint8_t> function, const void* binding, void*& real) {
  if (!has_room(function)) return false;
  if (real == nullptr) real = relocate_start(function);
  if (real == nullptr) return false;
  patches_.push_back({function.data(), next_});
  emit(std::to_array<std::uint8_t>({0x49, 0xbb}));  // movabs $binding, %r11
  emit_address(binding);
  emit_jump(reinterpret_cast<const void*>(&cuguard_enter));
  return true;
}

const std::uint8_t* Redirector::tail_call_of(std::span<const std::uint8_t> function) {
  constexpr std::size_t kLongest = 32;
  for (std::size_t at = 0; at < std::min(function.size(), kLongest);) {
    const auto instruction = decoder_.decode(function.subspan(at));
    if (!instruction || instruction->leaves) return nullptr;
    if (instruction->kind == Instruction::kJump) return instruction->target;
    if (instruction->kind != Instruction::kPlain) return nullptr;
    at += instruction->length;
  }
  return nullptr;
}

bool Redirector::commit() {
  if (patches_.empty() || mprotect(islands_, size_, PROT_READ | PROT_EXEC) != 0) return false;
  const auto [lowest, highest] =
      std::minmax_element(patches_.begin(), patches_.end(),
                          [](const Patch& a, const Patch& b) { return a.entry < b.entry; });
  std::uint8_t* first = lowest->entry - reinterpret_cast<std::uintptr_t>(lowest->entry) % kPage;
  const std::size_t length = highest->entry + kJumpBytes - first;
  // The pages stay executable: the module's _init, which called us, may be among them.
  if (mprotect(first, length, PROT_READ | PROT_WRITE | PROT_EXEC) != 0) return false;
  for (const Patch& patch : patches_) {
    const std::int32_t distance = displacement(patch.entry + kJumpBytes, patch.island).value_or(0);
    patch.entry[0] = kJump;
    std::memcpy(patch.entry + 1, &distance, sizeof distance);
  }
  mprotect(first, length, PROT_READ | PROT_EXEC);
  return true;
}

}  // namespace cuguard::arch
