#include "track/item.hpp"

namespace cuguard::track {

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

}  // namespace cuguard::track
