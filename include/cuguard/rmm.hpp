// An RMM resource that tells cuguard of each piece that another one hands out.
//
//   rmm::mr::pool_memory_resource pool(...);
//   cuguard::RmmAdaptor checked(pool);
//   rmm::mr::set_current_device_resource(&checked);  // From RMM 26.06 on, without the &.
//
// A leak or an overrun is then a piece's, and the pool's own growth is no test's leak. It needs
// nothing linked, and only forwards in a process that is not being checked.
#pragma once

#if __has_include(<rmm/mr/device/device_memory_resource.hpp>)
#include <rmm/mr/device/device_memory_resource.hpp>
#define CUGUARD_RMM_HAS_BASE_CLASS
#elif __has_include(<rmm/mr/device_memory_resource.hpp>)
#include <rmm/mr/device_memory_resource.hpp>
#define CUGUARD_RMM_HAS_BASE_CLASS
#else
#include <rmm/aligned.hpp>
#include <rmm/resource_ref.hpp>
#endif

#include <cuguard/cuguard.hpp>

namespace cuguard {
namespace rmm_detail {

// What the upstream resource makes for itself, such as segments and events, lasts as long as it.
template <class Allocate>
void* hand_out(std::size_t bytes, Allocate allocate) {
  void* piece = nullptr;
  {
    const KeepUntilExit keep;
    piece = allocate();
  }
  cuguard_pool_alloc(piece, bytes);
  return piece;
}

template <class Deallocate>
void take_back(void* piece, std::size_t bytes, Deallocate deallocate) {
  if (bytes != 0) cuguard_pool_free(piece);
  const KeepUntilExit keep;
  deallocate();
}

}  // namespace rmm_detail

#ifdef CUGUARD_RMM_HAS_BASE_CLASS

// The upstream resource must outlive it.
class RmmAdaptor final : public rmm::mr::device_memory_resource {
 public:
  explicit RmmAdaptor(rmm::mr::device_memory_resource& upstream) : upstream_(upstream) {}

 private:
  using Stream = rmm::cuda_stream_view;

  // The stream was the last argument up to RMM 25.10, and is the first from then on.
  template <class Resource>
  static auto allocate_from(Resource& from, Stream stream, std::size_t bytes, int /*preferred*/)
      -> decltype(from.allocate(stream, bytes)) {
    return from.allocate(stream, bytes);
  }
  template <class Resource>
  static void* allocate_from(Resource& from, Stream stream, std::size_t bytes, long /*otherwise*/) {
    return from.allocate(bytes, stream);
  }
  template <class Resource>
  static auto give_to(Resource& to, Stream stream, void* piece, std::size_t bytes,
                      int /*preferred*/) -> decltype(to.deallocate(stream, piece, bytes)) {
    to.deallocate(stream, piece, bytes);
  }
  template <class Resource>
  static void give_to(Resource& to, Stream stream, void* piece, std::size_t bytes,
                      long /*otherwise*/) {
    to.deallocate(piece, bytes, stream);
  }

  void* do_allocate(std::size_t bytes, Stream stream) override {
    return rmm_detail::hand_out(bytes, [&] { return allocate_from(upstream_, stream, bytes, 0); });
  }

  void do_deallocate(void* piece, std::size_t bytes, Stream stream) noexcept override {
    rmm_detail::take_back(piece, bytes, [&] { give_to(upstream_, stream, piece, bytes, 0); });
  }

  rmm::mr::device_memory_resource& upstream_;
};

#else

// The upstream resource must outlive it, and its copies.
class RmmAdaptor final {
 public:
  explicit RmmAdaptor(rmm::device_async_resource_ref upstream) : upstream_(upstream) {}

  void* allocate(cuda::stream_ref stream, std::size_t bytes,
                 std::size_t alignment = rmm::CUDA_ALLOCATION_ALIGNMENT) {
    return rmm_detail::hand_out(bytes,
                                [&] { return upstream_.allocate(stream, bytes, alignment); });
  }

  void deallocate(cuda::stream_ref stream, void* piece, std::size_t bytes,
                  std::size_t alignment = rmm::CUDA_ALLOCATION_ALIGNMENT) noexcept {
    rmm_detail::take_back(piece, bytes,
                          [&] { upstream_.deallocate(stream, piece, bytes, alignment); });
  }

  void* allocate_sync(std::size_t bytes, std::size_t alignment = rmm::CUDA_ALLOCATION_ALIGNMENT) {
    return rmm_detail::hand_out(bytes, [&] { return upstream_.allocate_sync(bytes, alignment); });
  }

  void deallocate_sync(void* piece, std::size_t bytes,
                       std::size_t alignment = rmm::CUDA_ALLOCATION_ALIGNMENT) noexcept {
    rmm_detail::take_back(piece, bytes,
                          [&] { upstream_.deallocate_sync(piece, bytes, alignment); });
  }

  bool operator==(const RmmAdaptor& other) const noexcept { return upstream_ == other.upstream_; }
  bool operator!=(const RmmAdaptor& other) const noexcept { return !(*this == other); }

  friend void get_property(const RmmAdaptor& /*adaptor*/,
                           cuda::mr::device_accessible /*property*/) noexcept {}

 private:
  rmm::device_async_resource_ref upstream_;
};

#endif

}  // namespace cuguard
