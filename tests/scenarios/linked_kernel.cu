// The other half of linked.cu.

extern __device__ int shift;
__device__ int shifted(const int* values, int index);

__global__ void read_shifted(const int* values, int* out) { *out = shifted(values, 3) + shift; }
