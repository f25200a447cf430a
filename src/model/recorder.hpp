// What stack capture and tracking need from the ledger, so that neither depends on it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "model/finding.hpp"
#include "model/resource.hpp"

namespace cuguard {

using ModuleId = std::uint32_t;

// The innermost frames that a stack keeps, native and Python each.
inline constexpr std::size_t kDepthLimit = 256;

// A return address, as an offset into the file that holds it.
struct NativeFrame {
  std::uint64_t offset = 0;
  ModuleId module = 0;
  std::uint32_t unused = 0;
};

struct PythonFrame {
  std::string function;
  std::string file;
  std::uint32_t line = 0;
  bool is_entry = false;  // The outermost frame of one native call of the interpreter.
};

class StackRecorder {
 public:
  virtual ~StackRecorder() = default;

  // `identity` is the build id, or else the file's size and time. Both return 0 when full.
  virtual ModuleId add_module(std::string_view path, std::string_view identity) = 0;
  virtual StackId add_stack(std::span<const NativeFrame> native,
                            std::span<const PythonFrame> python, std::uint64_t fingerprint) = 0;
};

// What the resources of one site have in common. The strings outlive the process's last call.
struct SiteKey {
  const Resource* resource = nullptr;
  std::string_view api;
  StackId stack = 0;
  int device = 0;
  Holder holder = Holder::program;
  std::string_view label = {};
  bool outlives_test = false;    // Judged at exit only.
  Layer layer = Layer::runtime;  // Of `api`.

  bool operator==(const SiteKey&) const = default;
};

// Calls are serialized by the tracker.
class SiteRecorder {
 public:
  virtual ~SiteRecorder() = default;

  // Nanoseconds since the ledger was opened. After some seconds they come in steps of a few ms.
  virtual std::uint64_t now() = 0;

  virtual SiteId add_site(const SiteKey& key) = 0;

  // The site's memory has turned out to belong to a framework's pool.
  virtual void assign(SiteId site, std::string_view framework, PoolPart part) = 0;

  // `is_new` is false when an existing resource only moves here.
  virtual void acquired(SiteId site, std::uint64_t bytes, std::uint64_t time, bool is_new) = 0;

  // `oldest` is when the oldest resource that the site still holds was made.
  virtual void released(SiteId site, std::uint64_t bytes, std::uint64_t oldest) = 0;

  // Changes what would be a leak if the process ended now.
  virtual void owed(SiteId site, int count, std::uint64_t bytes) = 0;

  // One resource that this finding had called a leak has been released after all.
  virtual void take_back(FindingId leak, std::uint64_t bytes) = 0;
};

}  // namespace cuguard
