// Appends whole records to a ledger.
#pragma once

#include <span>
#include <string_view>
#include <unordered_map>

#include "ledger/format.hpp"
#include "ledger/storage.hpp"

namespace cuguard::ledger {

// When space runs short, stacks and sites stop early and leave the rest to findings.
enum class Priority { routine, urgent };

template <class T>
std::string_view bytes_of(std::span<const T> values) {
  return {reinterpret_cast<const char*>(values.data()), values.size_bytes()};
}

class Appender {
 public:
  explicit Appender(Storage storage);

  [[nodiscard]] Header& header() const { return *reinterpret_cast<Header*>(storage_.data()); }
  [[nodiscard]] const Storage& storage() const { return storage_; }

  // Returns the stored copy, or null if there is no room.
  template <class T>
  T* add(Type type, Priority priority, const T& record, std::string_view tail = {}) {
    return reinterpret_cast<T*>(add_bytes(type, priority, bytes_of(std::span(&record, 1)), tail));
  }

  // Stores each distinct text once. Returns 0 for an empty one, or if there is no room.
  TextId add_text(std::string_view text, Priority priority);

  // The id of the last record of this type.
  [[nodiscard]] std::uint32_t count(Type type) const {
    return counts_.at(static_cast<std::size_t>(type));
  }

 private:
  char* add_bytes(Type type, Priority priority, std::string_view head, std::string_view tail);

  Storage storage_;
  std::array<std::uint32_t, 16> counts_{};
  std::unordered_map<std::string_view, TextId> texts_;
  bool routine_is_full_ = false;
};

}  // namespace cuguard::ledger
