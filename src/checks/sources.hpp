// Keeps the PTX of the code that a program loads, until a kernel of it is launched.
#pragma once

#include <deque>
#include <memory>
#include <unordered_map>

#include "device_code/fat_binary.hpp"
#include "device_code/ptx/unit.hpp"
#include "device_code/twin/plan.hpp"
#include "driver/code.hpp"
#include "os/locked.hpp"
#include "track/kernel.hpp"

namespace cuguard::checks {

// What one module or library was made from. For one thread at a time.
class Source {
 public:
  // nvcc's own images stay where they are, and a large library has thousands: they are not read.
  explicit Source(const void* lasting_image) : lasting_image_(lasting_image) {}
  Source() = default;

  [[nodiscard]] bool is_of(const void* lasting_image) const {
    return lasting_image_ == lasting_image;
  }

  // Copies what it may need of one of the objects that are linked.
  void add(std::string_view object);

  // The PTX that the kernel's running code was compiled from, and no other: that for another
  // architecture may do something else. Throws Error.
  std::vector<const ptx::Unit*> units_for(const driver::KernelTraits& kernel);

 private:
  using Object = std::vector<device_code::Image>;

  const std::deque<ptx::Unit>& units_in(const device_code::Image& image);

  const void* const lasting_image_ = nullptr;
  std::vector<Object> objects_;
  std::deque<std::string> copies_;
  std::map<const char*, std::deque<ptx::Unit>> units_;  // By the bytes of their image.
};

// Thread-safe.
class Sources {
 public:
  void add(std::uint64_t code, const void* image, bool is_lasting);
  void add_module(std::uint64_t module, std::uint64_t library);
  void forget(std::uint64_t code);

  void add_to_link(std::uint64_t link, std::string_view image);
  void complete_link(std::uint64_t link, const void* image);
  void forget_link(std::uint64_t link);

  // The handle by which the program will unload the code, and its source or null.
  std::pair<std::uint64_t, std::shared_ptr<Source>> find(std::uint64_t code);

  Mutex<Rank::twins> reading;  // To be held by whoever uses a Source.

 private:
  struct Tables {
    std::unordered_map<std::uint64_t, std::shared_ptr<Source>> by_code;
    std::unordered_map<std::uint64_t, std::uint64_t> libraries;  // By module.
    std::unordered_map<std::uint64_t, std::shared_ptr<Source>> by_link;
    // The last that were linked, by a hash of the cubin: programs may load a copy of that.
    std::deque<std::pair<std::size_t, std::shared_ptr<Source>>> linked;
  };

  Locked<Tables> tables_;
};

// Throws Error unless the PTX that has these origins takes the kernel's parameters.
void require_parameters(std::span<const twin::Origin> origins, const track::Kernel& kernel);

// Empty unless it is a variable that the driver names.
Range variable_of(const twin::Origin& origin, const driver::KernelTraits& kernel,
                  driver::Code& code);

}  // namespace cuguard::checks
