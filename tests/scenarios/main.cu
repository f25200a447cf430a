#include <dlfcn.h>

#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>

#include "scenario.hpp"

static std::map<std::string, void (*)()>& scenarios() {
  static std::map<std::string, void (*)()> all;
  return all;
}

bool add_scenario(const char* name, void (*body)()) { return scenarios().emplace(name, body).second; }

void fail_check(const char* file, int line) {
  std::fprintf(stderr, "%s:%d: CHECK failed\n", file, line);
  // NOLINTNEXTLINE(concurrency-mt-unsafe): the scenario has failed, whatever its threads do.
  std::exit(3);
}

// NOLINTNEXTLINE(concurrency-mt-unsafe): the scenario has not begun.
void skip() { std::exit(77); }

int architecture() {
  cudaDeviceProp device{};
  CHECK(cudaGetDeviceProperties(&device, 0) == cudaSuccess);
  return device.major * 10 + device.minor;
}

void simulate_write(void* address, std::size_t bytes) {
  using Write = void(void*, std::size_t);
  if (auto* write = reinterpret_cast<Write*>(dlsym(RTLD_DEFAULT, "cuguard_simulate_kernel_write"))) {
    write(address, bytes);
  }
}

int main(int argc, char** argv) {
  if (argc != 2 || scenarios().count(argv[1]) == 0) return 4;
  scenarios()[argv[1]]();
}
