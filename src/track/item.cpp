#include "track/item.hpp"

#include <fmt/core.h>

#include "text/quantities.hpp"
#include "text/strings.hpp"

namespace cuguard::track {
namespace {

std::string describe_release(const Item& item) {
  return fmt::format("that {} had already released", item.freed.api);
}

}  // namespace

void ItemList::push(Item& item) {
  item.older = newest_;
  item.newer = nullptr;
  (newest_ != nullptr ? newest_->newer : oldest_) = &item;
  newest_ = &item;
  ++size_;
}

void ItemList::remove(Item& item) {
  (item.older != nullptr ? item.older->newer : oldest_) = item.newer;
  (item.newer != nullptr ? item.newer->older : newest_) = item.older;
  --size_;
}

std::string describe(const Item& item) {
  const SiteKey& key = item.key();
  const std::string_view name = key.resource->name;
  std::string text;
  if (key.resource->releaser == Releaser::destroy) {
    text = contains("aeiou", name.substr(0, 1)) ? "an " : "a ";
  }
  text += name;
  if (!key.label.empty()) text += fmt::format(" '{}'", key.label);
  return fmt::format("{} ({}from {})", text, item.size != 0 ? format_bytes(item.size) + " " : "",
                     key.api);
}

Finding finding_about(const Item& item, Kind kind, std::string message, std::string fix) {
  Finding finding(kind, std::move(message), std::move(fix));
  finding.bytes = item.size;
  finding.with(Role::allocated, item.key().stack);
  finding.with(Role::freed, item.is_live() ? 0 : item.freed.stack);
  return finding;
}

Finding use_after_free(const Item& item, std::string_view user) {
  return finding_about(
      item, Kind::use_after_free,
      fmt::format("{} {} {}", user, describe(item), describe_release(item)),
      item.state == State::lost
          ? fmt::format("finish with it before {}, or create it again afterwards", item.freed.api)
          : "release it only after its last use");
}

Finding double_free(const Item& item, std::string_view api) {
  return finding_about(
      item, Kind::double_free,
      fmt::format("{} was given {} {}", api, describe(item), describe_release(item)),
      item.state == State::lost
          ? fmt::format("release it before {}, not after", item.freed.api)
          : "release it once: remove one call, or set it to null after the first");
}

Finding mismatched_free(const Item& item, std::string_view api) {
  return finding_about(
      item, Kind::mismatched_free, fmt::format("{} was given {}", api, describe(item)),
      fmt::format("release it with {}", item.resource().release_for(item.key().layer)));
}

}  // namespace cuguard::track
