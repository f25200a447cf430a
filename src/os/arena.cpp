#include "os/arena.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <bit>
#include <boost/pool/simple_segregated_storage.hpp>
#include <cerrno>
#include <cstdint>
#include <cstring>
#include <optional>
#include <span>

#include "os/locked.hpp"
#include "text/bytes.hpp"

namespace cuguard::arena {
namespace {

// A chunk comes from the free list for its size, or else is a mapping of its own.
constexpr std::size_t kLargestListed = std::size_t{64} << 10;
constexpr std::size_t kBatch = std::size_t{16} << 10;
constexpr std::size_t kFirstRegion = std::size_t{1} << 20;
constexpr std::size_t kHugePage = std::size_t{2} << 20;
constexpr std::size_t kLaterRegion = 4 * kHugePage;

// Just before the memory that is handed out.
struct Header {
  char* chunk;
  std::size_t chunk_size;
};

char* map(std::size_t size) {
  void* pages = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  return pages != MAP_FAILED ? static_cast<char*>(pages) : nullptr;
}

// A checked call finds the tables out of the TLB, and in a virtual machine that costs more than
// their lines do. A process that needs only the first region is spared the memory of a huge page.
std::span<char> map_region(bool is_first) {
  const std::size_t size = is_first ? kFirstRegion : kLaterRegion;
  char* const pages = map(size);
  if (pages == nullptr) return {};
  if (is_first) return {pages, size};
  const int saved_errno = errno;
  madvise(pages, size, MADV_HUGEPAGE);
  errno = saved_errno;
  return std::span(pages, size).subspan(-reinterpret_cast<std::uintptr_t>(pages) % kHugePage);
}

// Sizes go up in steps of 16, and from 128 on in four steps to each doubling.
constexpr std::size_t step_for(std::size_t size) {
  return std::max<std::size_t>(std::bit_ceil(size) / 8, sizeof(Header));
}

constexpr std::size_t list_for(std::size_t chunk_size) {
  const std::size_t shift = std::countr_zero(step_for(chunk_size));
  return 4 * (shift - std::countr_zero(sizeof(Header))) + (chunk_size >> shift);
}

class Lists {
 public:
  char* take(std::size_t size) {
    List& list = lists_[list_for(size)];
    if (list.empty()) {
      const std::size_t batch = round_up(kBatch, size);
      if (batch > unused_.size()) {
        unused_ = map_region(unused_.data() == nullptr);
        if (unused_.empty()) return nullptr;
      }
      list.add_block(unused_.data(), batch, size);
      unused_ = unused_.subspan(batch);
    }
    return static_cast<char*>(list.malloc());
  }

  void give_back(const Header& header) { lists_[list_for(header.chunk_size)].free(header.chunk); }

 private:
  using List = boost::simple_segregated_storage<std::size_t>;

  std::array<List, list_for(kLargestListed) + 1> lists_;
  std::span<char> unused_;
};

// Made at its first use, since Boost's lists cannot be made at compile time.
constinit Locked<std::optional<Lists>, Rank::arena> lists;

Header& header_of(void* memory) { return static_cast<Header*>(memory)[-1]; }

char* take_chunk(std::size_t size) {
  if (size > kLargestListed) return map(size);
  const auto locked = lists.lock();
  if (!*locked) locked->emplace();
  return (*locked)->take(size);
}

}  // namespace

void* allocate(std::size_t size, std::size_t alignment) {
  if (size > PTRDIFF_MAX / 2) return nullptr;
  alignment = std::max(alignment, sizeof(Header));
  const std::size_t chunk_size = ((size + alignment - 1) | (step_for(size + alignment) - 1)) + 1;
  char* chunk = take_chunk(chunk_size);
  if (chunk == nullptr) return nullptr;
  char* memory = chunk + alignment - (reinterpret_cast<std::uintptr_t>(chunk) & (alignment - 1));
  header_of(memory) = {chunk, chunk_size};
  return memory;
}

void* resize(void* memory, std::size_t size) {
  void* moved = allocate(size);
  if (moved == nullptr || memory == nullptr) return moved;
  const Header& header = header_of(memory);
  const std::size_t room = header.chunk + header.chunk_size - static_cast<char*>(memory);
  std::memcpy(moved, memory, std::min(size, room));
  release(memory);
  return moved;
}

void release(void* memory) {
  if (memory == nullptr) return;
  const Header header = header_of(memory);
  if (header.chunk_size > kLargestListed) {
    munmap(header.chunk, header.chunk_size);
  } else {
    (*lists.lock())->give_back(header);
  }
}

void before_fork() { lists.mutex().lock(); }
void after_fork() { lists.mutex().unlock(); }

}  // namespace cuguard::arena
