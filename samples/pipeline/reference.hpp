// The pipeline's shapes and inputs, and its maths on the CPU.
#pragma once

#include <algorithm>
#include <random>
#include <vector>

constexpr int kChannels = 3;
constexpr int kFilters = 16;
constexpr int kSide = 224;
constexpr int kPooledSide = kSide / 2;
constexpr size_t kOutputSize = size_t{kFilters} * kPooledSide * kPooledSide;

struct Weights {
  std::vector<float> filters;  // kFilters x kChannels x 3 x 3
  std::vector<float> biases;
};

inline std::vector<float> random_values(size_t count, std::mt19937& generator) {
  std::uniform_real_distribution<float> distribution(-1, 1);
  std::vector<float> values(count);
  for (float& value : values) value = distribution(generator);
  return values;
}

inline Weights random_weights(std::mt19937& generator) {
  return {random_values(size_t{kFilters} * kChannels * 9, generator),
          random_values(kFilters, generator)};
}

inline std::vector<float> random_image(std::mt19937& generator) {
  return random_values(size_t{kChannels} * kSide * kSide, generator);
}

// Convolution with a padding of 1, bias and ReLU, at one pixel.
inline float activation_at(const std::vector<float>& image, const Weights& weights, int filter,
                           int y, int x) {
  float sum = weights.biases[filter];
  for (int tap = 0; tap < kChannels * 9; ++tap) {
    const int row = y + tap / 3 % 3 - 1;
    const int column = x + tap % 3 - 1;
    if (row < 0 || row >= kSide || column < 0 || column >= kSide) continue;
    sum += image[(tap / 9 * kSide + row) * kSide + column] *
           weights.filters[filter * kChannels * 9 + tap];
  }
  return std::max(sum, 0.0F);
}

// One element of the output, after 2x2 max pooling.
inline float expected_output(const std::vector<float>& image, const Weights& weights, int index) {
  const int filter = index / (kPooledSide * kPooledSide);
  const int y = index / kPooledSide % kPooledSide * 2;
  const int x = index % kPooledSide * 2;
  return std::max({activation_at(image, weights, filter, y, x),
                   activation_at(image, weights, filter, y, x + 1),
                   activation_at(image, weights, filter, y + 1, x),
                   activation_at(image, weights, filter, y + 1, x + 1)});
}
