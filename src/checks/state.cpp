#include "checks/state.hpp"

#include <algorithm>

#include "checks/dumps/dumps.hpp"
#include "checks/races/races.hpp"
#include "checks/twins/twins.hpp"
#include "track/red_zone.hpp"

namespace cuguard::checks {

State::State(const Settings& settings, driver::Driver& driver, Host& host, SiteRecorder& sites,
             Inheritance& inheritance)
    : settings(settings),
      driver(driver),
      host(host),
      inheritance(inheritance),
      contexts(settings.quarantine_bytes),
      kernels(driver),
      tracker(sites),
      sources(settings.kernels != KernelChecks::off || settings.streams != StreamChecks::off
                  ? std::make_unique<Sources>()
                  : nullptr),
      twins(settings.kernels != KernelChecks::off ? std::make_unique<Twins>(*this) : nullptr),
      races(settings.streams != StreamChecks::off ? std::make_unique<Races>(*this) : nullptr),
      dumps(settings.explains_faults ? std::make_unique<Dumps>(*this) : nullptr) {}

State::~State() = default;

std::optional<track::Item> State::find(std::uint64_t address) {
  if (!inheritance.pages.may_contain(address)) return std::nullopt;
  const auto locked = tracker.lock();
  const track::Item* block = locked->find(address);
  return block != nullptr ? std::optional(*block) : std::nullopt;
}

std::optional<track::Item> State::find_block(std::uint64_t address) {
  if (!inheritance.pages.may_contain(address)) return std::nullopt;
  const auto locked = tracker.lock();
  const track::Item* block = locked->blocks.find(address);
  return block != nullptr ? std::optional(*block) : std::nullopt;
}

track::Context& State::context_of(StreamId stream) {
  const bool may_ask = stream > kPerThreadStream && !contexts.has_captures();
  const ContextId id = may_ask ? driver.context_of(stream) : 0;
  return id != 0 ? contexts.of(id) : current_context();
}

std::uint64_t State::serial_of(const Handle& handle) {
  const auto locked = tracker.lock();
  const track::Object* object = locked->objects.find(handle);
  return object != nullptr ? object->serial : 0;
}

std::uint64_t State::reclaimable_bytes() {
  const std::vector<std::uint64_t> pages = current_context().quarantine->device_pages();
  const auto locked = tracker.lock();
  return track::kDevicePage * std::ranges::count_if(pages, [&](std::uint64_t page) {
           return std::ranges::none_of(locked->blocks.overlapping(page, page + track::kDevicePage),
                                       &track::Item::is_live);
         });
}

}  // namespace cuguard::checks
