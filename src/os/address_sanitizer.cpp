#include "os/address_sanitizer.hpp"

#include <algorithm>
#include <array>
#include <string_view>

// Null unless the program has it.
#define CUGUARD_ASAN(Result, name, ...) \
  [[gnu::weak, gnu::visibility("default")]] Result name(__VA_ARGS__) asm("__asan_" #name)

CUGUARD_ASAN(std::uint64_t, region_is_poisoned, std::uint64_t, std::size_t);
CUGUARD_ASAN(const char*, locate_address, std::uint64_t, char*, std::size_t, std::uint64_t*,
             std::uint64_t*);
CUGUARD_ASAN(std::size_t, get_alloc_stack, std::uint64_t, std::uintptr_t*, std::size_t, int*);
CUGUARD_ASAN(std::size_t, get_free_stack, std::uint64_t, std::uintptr_t*, std::size_t, int*);

namespace cuguard {
namespace {

std::vector<std::uintptr_t> sanitizers_stack(decltype(get_free_stack)* get, std::uint64_t address) {
  std::vector<std::uintptr_t> frames(64);
  int thread = 0;
  frames.resize(get(address, frames.data(), frames.size(), &thread));
  // It gives the byte before each return address.
  for (std::uintptr_t& frame : frames) ++frame;
  return frames;
}

}  // namespace

bool has_address_sanitizer() { return region_is_poisoned != nullptr; }

std::optional<SanitizedBlock> poisoned_block(std::uint64_t begin, std::uint64_t end) {
  constexpr std::uint64_t kLargestBlock = std::uint64_t{1} << 40;
  if (!has_address_sanitizer() ||
      region_is_poisoned(begin, std::min(end - begin, kLargestBlock)) == 0) {
    return std::nullopt;
  }
  SanitizedBlock block;
  std::array<char, 1> name{};
  const char* kind = locate_address(begin, name.data(), name.size(), &block.address, &block.size);
  if (kind != std::string_view("heap") || begin < block.address) return std::nullopt;
  block.allocated = sanitizers_stack(get_alloc_stack, begin);
  block.freed = sanitizers_stack(get_free_stack, begin);
  return block;
}

}  // namespace cuguard
