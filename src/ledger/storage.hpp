// The memory behind a ledger that is being written.
#pragma once

#include <cstddef>
#include <string>

namespace cuguard::ledger {

// A range of `limit` bytes that never moves. If it is a file, disk space is claimed before it is
// written, so that a full disk is a return value and not a SIGBUS. No descriptor stays open.
class Storage {
 public:
  // Creates a new file that only its user can read. Throws Error.
  Storage(std::string path, std::size_t limit);
  // Memory only.
  explicit Storage(std::size_t limit);
  Storage(Storage&& other) noexcept;
  Storage& operator=(Storage&&) = delete;
  ~Storage();

  [[nodiscard]] char* data() const { return data_; }
  [[nodiscard]] std::size_t limit() const { return limit_; }
  [[nodiscard]] const std::string& path() const { return path_; }

  // Gives the file its name, which readers must not see before the header is whole. Throws Error.
  void publish() const;

  // Makes the first `size` bytes, which are within the limit, writable. Returns an errno value.
  int claim(std::size_t size);

 private:
  int grow_without_descriptor(std::size_t target);
  [[nodiscard]] std::string draft_path() const { return path_ + ".draft"; }

  std::string path_;
  std::size_t limit_;
  std::size_t claimed_ = 0;
  char* data_ = nullptr;
};

}  // namespace cuguard::ledger
