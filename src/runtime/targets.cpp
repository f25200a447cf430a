#include "runtime/targets.hpp"

namespace cuguard::runtime {
namespace {

using reach::Contents;
using reach::Target;

// A table of pointers is small. Larger blocks are data, and would take long to read.
constexpr std::uint64_t kLargestTable = std::uint64_t{256} << 10;

// `block` is the item itself, or the one that it is a piece of.
Contents contents_of(const track::Item& item, const track::Item* block) {
  if (block == nullptr || !block->is_live() || item.size > kLargestTable ||
      item.size < sizeof(void*)) {
    return Contents::unread;
  }
  const Resource* resource = &block->resource();
  if (resource == &resources::pinned_memory) return Contents::on_host;
  const bool is_on_device = resource == &resources::device_memory ||
                            resource == &resources::stream_ordered_memory ||
                            resource == &resources::managed_memory;
  return is_on_device ? Contents::on_device : Contents::unread;
}

Target target_for(const track::Item& item, const track::Item* block) {
  const Resource& resource = item.resource();
  Target target{.extent = {item.address, item.end()}, .stack = item.key().stack};
  if (resource.releaser == Releaser::destroy) {
    target.shape = Target::kHandle;
    if (resource.is_library_handle) {
      target.leads_to = static_cast<const track::Object&>(item).stream;
    }
    return target;
  }
  target.shape = block == &item ? Target::kBlock : Target::kPiece;
  target.owns_end = item.padding != 0;
  target.contents = contents_of(item, block);
  if (resource.space == Space::virtual_memory) target.leads_to = item.end();
  return target;
}

}  // namespace

void for_each_held(track::Tracker& tracker, const std::function<void(track::Item&)>& visit) {
  const auto offer = [&](track::Item& item) {
    const Holder holder = item.key().holder;
    const bool is_programs = holder == Holder::program || holder == Holder::ignored;
    if (is_programs && !item.is_tensor() && (item.is_live() || item.is_owed)) visit(item);
  };
  for (track::Blocks* blocks : {&tracker.blocks, &tracker.pooled}) {
    for (track::Item* block : blocks->overlapping(0, UINT64_MAX)) offer(*block);
  }
  tracker.objects.for_each(offer);
}

Targets::Targets(checks::State& state, const std::function<bool(const track::Item&)>& is_suspect)
    : state_(state) {
  const auto tracker = state.tracker.lock();
  for_each_held(*tracker, [&](const track::Item& item) {
    if (!track::could_be_address(item.address)) return;
    const bool is_piece = item.resource().is_piece();
    const track::Item* block = is_piece ? tracker->blocks.find(item.address) : &item;
    targets_.emplace_back(target_for(item, block)).is_suspect = is_suspect(item);
    const track::Item& home = block != nullptr ? *block : item;
    origins_.push_back({item.serial, item.site->id,
                        home.resource().dies_with_context ? home.context : 0, home.key().device});
  });
}

std::string Targets::read(const Target& block) {
  const Origin& origin = origin_of(block);
  driver::Driver& driver = state_.driver;
  const checks::OwnWork work(
      state_, origin.context != 0 ? origin.context : driver.primary_context(origin.device));
  const auto [begin, end] = block.extent;
  return work ? driver.read(begin, end - begin, driver::Waiting::forbidden) : "";
}

}  // namespace cuguard::runtime
