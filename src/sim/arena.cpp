#include "sim/arena.hpp"

#include <sys/mman.h>

#include <cstdio>
#include <cstdlib>

#include "text/bytes.hpp"

namespace cuguard::sim {
namespace {

constexpr std::uint64_t kAlignment = 512;

// Pages become readable only when they are handed out: a leak checker reads all that are.
void* try_to_map(std::uint64_t size) {
  return mmap(nullptr, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
}

// Less than the device's memory where addresses are rationed, as by valgrind or ulimit.
std::uint64_t largest_span() {
  constexpr std::uint64_t kSpansNeeded = 6;
  constexpr std::uint64_t kLeast = std::uint64_t{24} << 20;
  static const std::uint64_t kLargest = [] {
    std::uint64_t span = std::uint64_t{192} << 30;
    for (; span > kLeast; span /= 2) {
      if (void* all = try_to_map(kSpansNeeded * span); all != MAP_FAILED) {
        munmap(all, kSpansNeeded * span);
        break;
      }
    }
    return span;
  }();
  return kLargest;
}

std::uint64_t map_span(std::uint64_t size) {
  void* span = try_to_map(size + kPage);
  if (span == MAP_FAILED) {
    std::perror("cuguard: the simulated device cannot reserve its address space");
    std::_Exit(2);
  }
  madvise(span, size + kPage, MADV_DONTDUMP);
  return round_up(reinterpret_cast<std::uintptr_t>(span), kPage);
}

bool is_small(std::uint64_t size) { return size < kPage; }

}  // namespace

std::uint64_t Ranges::take(std::uint64_t size, std::uint64_t alignment) {
  for (const auto& [address, free] : sizes_) {
    if (free < size) continue;
    const std::uint64_t start = round_up(address, alignment);
    if (start - address <= free - size) return take_at(start, size);
  }
  return 0;
}

std::uint64_t Ranges::take_at(std::uint64_t address, std::uint64_t size) {
  auto range = sizes_.upper_bound(address);
  if (range == sizes_.begin()) return 0;
  const auto [begin, free] = *--range;
  if (address + size > begin + free) return 0;
  sizes_.erase(range);
  if (begin < address) sizes_[begin] = address - begin;
  if (address + size < begin + free) sizes_[address + size] = begin + free - address - size;
  return address;
}

std::uint64_t Ranges::give(std::uint64_t address, std::uint64_t size, bool joins_across_pages) {
  const auto may_join = [&](std::uint64_t seam) { return joins_across_pages || seam % kPage != 0; };
  if (const auto next = sizes_.find(address + size);
      next != sizes_.end() && may_join(next->first)) {
    size += next->second;
    sizes_.erase(next);
  }
  auto before = sizes_.lower_bound(address);
  if (before != sizes_.begin() && may_join(address)) {
    --before;
    if (before->first + before->second == address) return before->second += size;
  }
  return sizes_[address] = size;
}

Arena::Arena(bool is_device)
    : is_device_(is_device),
      span_(largest_span()),
      begin_(map_span(span_)),
      backing_(reinterpret_cast<char*>(is_device ? map_span(span_) : begin_)) {
  pages_.give(begin_, span_, true);
}

bool Arena::contains(std::uint64_t address) const { return address - begin_ < span_; }

void Arena::back(std::uint64_t address, std::uint64_t size) const {
  mprotect(bytes_at(address), size, PROT_READ | PROT_WRITE);
}

std::uint64_t Arena::take_pages(std::uint64_t size, std::uint64_t& used, std::uint64_t capacity) {
  const std::uint64_t address = used + size <= capacity ? pages_.take(size) : 0;
  if (address == 0) return 0;
  used += size;
  back(address, size);
  return address;
}

std::uint64_t Arena::allocate(std::uint64_t size, std::uint64_t& used, std::uint64_t capacity) {
  if (size > capacity) return 0;
  size = round_up(size, kAlignment);
  if (!is_small(size)) return take_pages(round_up(size, kPage), used, capacity);
  if (const std::uint64_t address = pieces_.take(size)) return address;
  const std::uint64_t page = take_pages(kPage, used, capacity);
  if (page != 0) pieces_.give(page + size, kPage - size, false);
  return page;
}

void Arena::free(std::uint64_t address, std::uint64_t size, std::uint64_t& used) {
  size = round_up(size, kAlignment);
  if (is_small(size)) {
    if (pieces_.give(address, size, false) < kPage) return;
    address = pieces_.take_at(address / kPage * kPage, kPage);
  }
  size = round_up(size, kPage);
  used -= size;
  if (!is_device_) mprotect(bytes_at(address), size, PROT_NONE);
  unreserve(address, size);
}

std::uint64_t Arena::reserve(std::uint64_t size, std::uint64_t hint, std::uint64_t alignment) {
  const std::uint64_t address = hint != 0 && hint % alignment == 0 ? pages_.take_at(hint, size) : 0;
  return address != 0 ? address : pages_.take(size, alignment);
}

void Arena::unreserve(std::uint64_t address, std::uint64_t size) {
  madvise(bytes_at(address), size, MADV_DONTNEED);
  pages_.give(address, size, true);
}

}  // namespace cuguard::sim
