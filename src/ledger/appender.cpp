#include "ledger/appender.hpp"

#include <algorithm>
#include <atomic>

#include "text/bytes.hpp"

namespace cuguard::ledger {

Appender::Appender(Storage storage) : storage_(std::move(storage)) {
  header().version = kVersion;
  header().used = sizeof(Header);
  header().magic = kMagic;
}

char* Appender::add_bytes(Type type, Priority priority, std::string_view head,
                          std::string_view tail) {
  constexpr std::size_t kKeptForFindings = std::size_t{64} * 1024;
  const bool routine = priority == Priority::routine;
  if (routine && routine_is_full_) return nullptr;

  const Record record{type, static_cast<std::uint32_t>(head.size() + tail.size())};
  const std::size_t start = header().used;
  const std::size_t end = start + sizeof record + round_up(record.size, 8);
  const std::size_t needed = end + (routine ? kKeptForFindings : 0);
  const std::size_t allowed = routine ? storage_.limit() / 8 * 7 : storage_.limit();
  const int error = needed <= allowed ? storage_.claim(needed) : 0;
  if (error != 0) {
    header().growth_error = error;
    std::atomic_ref(header().flags).fetch_or(kCannotGrow);
  }
  if (needed > allowed || error != 0) {
    routine_is_full_ = true;
    return nullptr;
  }

  char* payload = storage_.data() + start + sizeof record;
  std::memcpy(storage_.data() + start, &record, sizeof record);
  std::copy(tail.begin(), tail.end(), std::copy(head.begin(), head.end(), payload));
  // A kill at any moment leaves the record either whole or invisible.
  std::atomic_ref(header().used).store(end, std::memory_order_release);
  ++counts_.at(static_cast<std::size_t>(type));
  return payload;
}

TextId Appender::add_text(std::string_view text, Priority priority) {
  if (text.empty()) return 0;
  if (const auto known = texts_.find(text); known != texts_.end()) return known->second;
  const char* stored = add_bytes(Type::text, priority, text, {});
  if (stored == nullptr) return 0;
  return texts_[{stored, text.size()}] = count(Type::text);
}

}  // namespace cuguard::ledger
