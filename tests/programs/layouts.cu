// Kernels whose parameter layouts the simulated device has to read.

struct Triple {
  float* data;
  long count;
  int flag;
};

struct Table {
  char bytes[20000];
};

extern "C" __global__ void mixed(char first, float* out, Triple triple, short last) {
  *out = static_cast<float>(first + triple.flag + last);
}
extern "C" __global__ void large(Table table, char* out) { *out = table.bytes[0]; }
extern "C" __global__ void bare() {}
