// A service that answers one request for each line of its input, until it gets SIGTERM.
//
//   (seq 200; sleep 9) | timeout 3 cuguard --leak-check lost --fail-on growth -- leaky_server

#include <unistd.h>

#include <csignal>
#include <iostream>
#include <list>
#include <string>

#include "sample.hpp"

namespace {

float* allocate(size_t bytes) {
  float* block = nullptr;
  cudaMalloc(&block, bytes);
  return block;
}

// It is never destroyed, on purpose.
struct Model {
  static Model& instance() {
    static auto* model = new Model;
    return *model;
  }

  float* weights = allocate(64 << 20);
};

struct Answer {
  std::string request;
  float* data;
};

std::list<Answer> cache;

void remember(const std::string& request, const float* result, bool fixed) {
  cache.push_back({request, allocate(16 << 10)});  // BUG: nothing ever leaves the cache.
  cudaMemcpy(cache.back().data, result, 16 << 10, cudaMemcpyDeviceToDevice);
  if (fixed && cache.size() > 4) {
    cudaFree(cache.front().data);
    cache.pop_front();
  }
}

void answer(const std::string& request, bool fixed) {
  float* scratch = allocate(32 << 10);  // BUG: it is lost when the request has been answered.
  cudaMemcpy(scratch, Model::instance().weights, 32 << 10, cudaMemcpyDeviceToDevice);
  remember(request, scratch, fixed);
  if (fixed) cudaFree(scratch);
}

}  // namespace

int main(int argc, char** argv) {
  // The signal ends the wait for the next request. Without a handler it would end the process.
  struct sigaction stop {};
  stop.sa_handler = [](int /*signal*/) { close(STDIN_FILENO); };
  if (!has_flag(argc, argv, "--no-handler")) sigaction(SIGTERM, &stop, nullptr);

  for (std::string request; std::getline(std::cin, request);) {
    answer(request, is_fixed(argc, argv));
    std::cout << "done" << std::endl;
  }
}
