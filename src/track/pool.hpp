// Keeps values at fixed addresses and side by side, instead of all over the program's heap.
#pragma once

#include <boost/pool/pool.hpp>
#include <new>
#include <type_traits>

namespace cuguard::track {

template <class T>
class Pool {
  static_assert(std::is_trivially_destructible_v<T>);

 public:
  T& make() {
    void* place = pool_.malloc();
    if (place == nullptr) throw std::bad_alloc();
    return *new (place) T();
  }

  void drop(T& value) { pool_.free(&value); }

 private:
  static constexpr std::size_t kFirstBatch = 64;
  static constexpr std::size_t kLargestBatch = 4096;

  boost::pool<> pool_{sizeof(T), kFirstBatch, kLargestBatch};
};

}  // namespace cuguard::track
