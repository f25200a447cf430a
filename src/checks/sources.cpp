#include "checks/sources.hpp"

#include "device_code/kept_ptx.hpp"

namespace cuguard::checks {
namespace {

using device_code::Image;

// The one that the driver has chosen, if it has not compiled PTX.
const Image* running_cubin(std::span<const Image> object, const driver::KernelTraits& kernel) {
  const Image* best = nullptr;
  for (const Image& image : object) {
    const auto& [number, suffix] = image.architecture;
    if (!image.is_ptx && (number == kernel.architecture || number == 0) &&
        (best == nullptr || suffix != 0)) {
      best = &image;
    }
  }
  return best;
}

const Image* matching_ptx(std::span<const Image> object, const driver::KernelTraits& kernel,
                          const Image* cubin) {
  const Image* best = nullptr;
  for (const Image& image : object) {
    const auto& [number, suffix] = image.architecture;
    const bool has_right_suffix = cubin != nullptr ? suffix == cubin->architecture.suffix
                                                   : suffix != 'a' || number == kernel.architecture;
    if (image.is_ptx && (number == kernel.source_architecture || number == 0) && has_right_suffix &&
        (best == nullptr || suffix != 0)) {
      best = &image;
    }
  }
  return best;
}

std::size_t hash_of_image(const void* image) {
  return std::hash<std::string_view>()(device_code::image_at(image));
}

}  // namespace

void Source::add(std::string_view object) {
  Object& images = objects_.emplace_back(device_code::images_in(object));
  for (Image& image : images) {
    const bool is_useless =
        !image.is_ptx && image.unpacked_size == 0 && !device_code::keeps_ptx(image.bytes);
    image.bytes = copies_.emplace_back(is_useless ? "" : image.bytes);
  }
}

const std::deque<ptx::Unit>& Source::units_in(const Image& image) {
  if (const auto known = units_.find(image.bytes.data()); known != units_.end()) {
    return known->second;
  }
  std::deque<ptx::Unit> units;
  for (std::string& text : image.ptx_texts()) units.emplace_back(std::move(text));
  return units_[image.bytes.data()] = std::move(units);
}

std::vector<const ptx::Unit*> Source::units_for(const driver::KernelTraits& kernel) {
  if (const void* image = lasting_image_; image != nullptr && objects_.empty()) {
    std::vector<std::string_view> objects = device_code::objects_behind(image);
    if (objects.empty()) objects.push_back(device_code::image_at(image));
    for (const std::string_view object : objects) {
      objects_.push_back(device_code::images_in(object));
    }
  }
  std::vector<const ptx::Unit*> units;
  for (const Object& object : objects_) {
    const Image* cubin = running_cubin(object, kernel);
    const Image* ptx = matching_ptx(object, kernel, cubin);
    if (ptx == nullptr && cubin == nullptr) continue;
    for (const ptx::Unit& unit : units_in(ptx != nullptr ? *ptx : *cubin)) units.push_back(&unit);
  }
  return units;
}

void Sources::add(std::uint64_t code, const void* image, bool is_lasting) {
  std::shared_ptr<Source> source;
  if (is_lasting && device_code::is_wrapper(image)) {
    // A module of CUDA 11's runtime is told of once for each of its kernels.
    source = find(code).second;
    if (!source || !source->is_of(image)) source = std::make_shared<Source>(image);
  } else if (const auto tables = tables_.lock(); !tables->linked.empty()) {
    const std::size_t hash = hash_of_image(image);
    for (const auto& [cubin, inputs] : tables->linked) source = cubin == hash ? inputs : source;
  }
  if (!source) {
    source = std::make_shared<Source>();
    source->add(device_code::image_at(image));
  }
  const auto tables = tables_.lock();
  tables->libraries.erase(code);
  tables->by_code[code] = std::move(source);
}

void Sources::add_module(std::uint64_t module, std::uint64_t library) {
  tables_->libraries[module] = library;
}

void Sources::forget(std::uint64_t code) { tables_->by_code.erase(code); }

void Sources::add_to_link(std::uint64_t link, std::string_view image) {
  // An archive or an object file of the host's holds no PTX that could be found.
  if (image.starts_with("!<arch>")) return;
  const auto tables = tables_.lock();
  std::shared_ptr<Source>& source = tables->by_link[link];
  if (!source) source = std::make_shared<Source>();
  source->add(image);
}

void Sources::complete_link(std::uint64_t link, const void* image) {
  constexpr std::size_t kMostLinked = 256;
  const auto tables = tables_.lock();
  auto inputs = tables->by_link.extract(link);
  if (image == nullptr || !inputs) return;
  if (tables->linked.size() == kMostLinked) tables->linked.pop_front();
  tables->linked.emplace_back(hash_of_image(image), std::move(inputs.mapped()));
}

void Sources::forget_link(std::uint64_t link) { tables_->by_link.erase(link); }

std::pair<std::uint64_t, std::shared_ptr<Source>> Sources::find(std::uint64_t code) {
  const auto tables = tables_.lock();
  if (tables->libraries.contains(code)) code = tables->libraries.at(code);
  return {code, tables->by_code.contains(code) ? tables->by_code.at(code) : nullptr};
}

void require_parameters(std::span<const twin::Origin> origins, const track::Kernel& kernel) {
  for (const twin::Origin& origin : origins) {
    if (origin.kind == twin::Origin::kParameter &&
        (origin.parameter >= kernel.parameters.size() ||
         kernel.parameters[origin.parameter].size != origin.size)) {
      throw Error("its parameters are not the kernel's");
    }
  }
}

Range variable_of(const twin::Origin& origin, const driver::KernelTraits& kernel,
                  driver::Code& code) {
  return origin.kind == twin::Origin::kVariable ? code.variable_beside(kernel, origin.symbol)
                                                : Range{};
}

}  // namespace cuguard::checks
