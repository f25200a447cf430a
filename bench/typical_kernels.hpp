// Kernels that differ in what their checks cost: from one that waits for memory anyway, to those
// that do little but read shared arrays, and one whose indices come from memory.
#pragma once

inline constexpr int kThreads = 256;
inline constexpr int kTile = 16;
inline constexpr int kHeadSize = 32;
inline constexpr int kTokensInTile = 64;

extern "C" {

__global__ void add(const float* a, const float* b, float* sum, int n);
__global__ void smooth(const float* in, float* out, int side);
__global__ void multiply(const float* a, const float* b, float* product, int side);
__global__ void reduce(const float* in, float* sums, int n);
// The matrix is in compressed rows.
__global__ void multiply_sparse(const int* starts, const int* columns, const float* values,
                                const float* x, float* y, int rows);
// One pass of a bitonic sort.
__global__ void exchange(float* keys, int distance, int run);
// A thread has one query, and goes through its head's keys a tile at a time, with a running
// softmax.
__global__ void attend(const float* queries, const float* keys, const float* values, float* out,
                       int tokens);
}
