// Thrust and CUB, whose kernels use most of what a warp and a block can do.

#include "scenario.hpp"

// No other compiler can read their device code.
#ifdef __NVCC__
#include <thrust/device_vector.h>
#include <thrust/reduce.h>
#include <thrust/scan.h>
#include <thrust/sort.h>
#include <thrust/transform.h>

#include <algorithm>
#include <numeric>
#include <vector>

KERNEL_SCENARIO(thrust_transforms_sorts_scans_and_reduces) {
  std::vector<unsigned> expected(50'000);
  std::generate(expected.begin(), expected.end(), [n = 1U]() mutable { return n = n * 1664525 + 1013904223; });
  thrust::device_vector<unsigned> values = expected;

  thrust::transform(values.begin(), values.end(), values.begin(), cuda::std::negate<unsigned>());
  thrust::sort(values.begin(), values.end());
  thrust::inclusive_scan(values.begin(), values.end(), values.begin());
  std::transform(expected.begin(), expected.end(), expected.begin(), std::negate());
  std::sort(expected.begin(), expected.end());
  std::partial_sum(expected.begin(), expected.end(), expected.begin());

  std::vector<unsigned> results(expected.size());
  thrust::copy(values.begin(), values.end(), results.begin());
  CHECK(results == expected);
  CHECK(thrust::reduce(values.begin(), values.end()) == std::accumulate(expected.begin(), expected.end(), 0U));
}
#endif
