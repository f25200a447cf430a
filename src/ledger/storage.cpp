#include "ledger/storage.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <utility>

#include "os/cancellation.hpp"
#include "os/readable.hpp"
#include "text/bytes.hpp"
#include "text/error.hpp"

namespace cuguard::ledger {
namespace {

constexpr std::size_t kStep = std::size_t{128} * 1024;

// Growing past this limit would kill the program with SIGXFSZ.
bool may_files_reach(std::size_t size) {
  rlimit file_size{};
  return getrlimit(RLIMIT_FSIZE, &file_size) != 0 || size <= file_size.rlim_cur;
}

// These return an errno value. What is past the file's end stays closed: a leak checker would try
// to read each page of it.
int open_up(void* data, std::size_t size) {
  return mprotect(data, size, PROT_READ | PROT_WRITE) == 0 ? 0 : errno;
}

int grow(int descriptor, std::size_t from, std::size_t to) {
  if (!may_files_reach(to)) return EFBIG;
  int error = 0;
  do {
    error = posix_fallocate(descriptor, static_cast<off_t>(from), static_cast<off_t>(to - from));
  } while (error == EINTR);
  return error;
}

}  // namespace

Storage::Storage(std::string path, std::size_t limit) : path_(std::move(path)), limit_(limit) {
  const int descriptor = open(draft_path().c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
  if (descriptor < 0) throw Error("cannot create {}: {}", path_, describe_errno());
  claimed_ = std::min(kStep, limit);
  int error = grow(descriptor, 0, claimed_);
  if (error == 0) {
    void* data = mmap(nullptr, limit, PROT_NONE, MAP_SHARED, descriptor, 0);
    error = data == MAP_FAILED ? errno : open_up(data, claimed_);
    data_ = static_cast<char*>(data);
  }
  close(descriptor);
  if (error != 0) {
    unlink(draft_path().c_str());
    throw Error("cannot write {}: {}", path_, describe_errno(error));
  }
}

Storage::Storage(std::size_t limit) : limit_(limit), claimed_(limit) {
  void* data = mmap(nullptr, limit, PROT_READ | PROT_WRITE,
                    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (data == MAP_FAILED) throw Error("cannot map a ledger: {}", describe_errno());
  data_ = static_cast<char*>(data);
}

Storage::Storage(Storage&& other) noexcept
    : path_(std::move(other.path_)),
      limit_(other.limit_),
      claimed_(other.claimed_),
      data_(std::exchange(other.data_, nullptr)) {}

Storage::~Storage() {
  if (data_ != nullptr) munmap(data_, limit_);
}

void Storage::publish() const {
  if (!path_.empty() && std::rename(draft_path().c_str(), path_.c_str()) != 0) {
    throw Error("cannot create {}: {}", path_, describe_errno());
  }
}

int Storage::claim(std::size_t size) {
  if (size <= claimed_) return 0;
  const NoCancellation no_cancellation;
  const std::size_t target = std::min<std::size_t>(round_up(size + size / 8, kStep), limit_);
  if (const int error = open_up(data_, target)) return error;
  const int descriptor = open(path_.c_str(), O_RDWR | O_CLOEXEC);
  if (descriptor < 0 && errno != EMFILE && errno != ENFILE) return errno;
  const int error =
      descriptor >= 0 ? grow(descriptor, claimed_, target) : grow_without_descriptor(target);
  if (descriptor >= 0) close(descriptor);
  if (error == 0) claimed_ = target;
  return error;
}

// For a program that has used all of its own.
int Storage::grow_without_descriptor(std::size_t target) {
  if (!may_files_reach(target)) return EFBIG;
  if (truncate(path_.c_str(), static_cast<off_t>(target)) != 0) return errno;
  for (std::size_t at = claimed_; at < target; at += getpagesize()) {
    if (!try_to_clear(reinterpret_cast<std::uint64_t*>(data_ + at))) return ENOSPC;
  }
  return 0;
}

}  // namespace cuguard::ledger
