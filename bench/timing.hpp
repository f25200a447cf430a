// What the GPU benchmarks share. Each is a worker for compare.py: for every name of a work on its
// stdin, it times that work briefly and prints the name and the nanoseconds per operation.
#pragma once

#include <cuda_runtime.h>
#include <sched.h>

#include <algorithm>
#include <chrono>
#include <functional>
#include <iostream>
#include <map>
#include <string>
#include <vector>

#include "depth.hpp"

// Cores differ in speed, so every worker uses the same ones: the last that it may use come first.
inline void pin_to_core(std::size_t index) {
  static const std::vector<int> kCores = [] {
    cpu_set_t allowed;
    sched_getaffinity(0, sizeof allowed, &allowed);
    std::vector<int> cores;
    for (int core = CPU_SETSIZE - 1; core >= 0; --core) {
      if (CPU_ISSET(core, &allowed)) cores.push_back(core);
    }
    return cores;
  }();
  cpu_set_t one;
  CPU_ZERO(&one);
  CPU_SET(kCores[index % kCores.size()], &one);
  sched_setaffinity(0, sizeof one, &one);
}

template <class Operation>
void repeat(int count, Operation operation) {
  constexpr int kDepth = 20;
  at_depth(kDepth, [&] {
    for (int i = 0; i < count; ++i) operation();
  });
}

// The median of three batches, after one that brings this process back into the caches.
template <class Batch>
double time_batches(int operations, Batch batch) {
  using Clock = std::chrono::steady_clock;
  std::vector<double> times(4);
  for (double& time : times) {
    const auto start = Clock::now();
    batch();
    cudaDeviceSynchronize();
    time = std::chrono::duration<double, std::nano>(Clock::now() - start).count() / operations;
  }
  std::sort(times.begin() + 1, times.end());
  return times[2];
}

template <class Operation>
double time_each(int count, Operation operation) {
  return time_batches(count, [&] { repeat(count, operation); });
}

// Returns the exit status.
inline int serve(const std::map<std::string, std::function<double()>>& works) {
  pin_to_core(0);
  for (std::string name; std::getline(std::cin, name);) {
    const auto work = works.find(name);
    if (work == works.end()) {
      std::cerr << "there is no work called '" << name << "'\n";
      return 2;
    }
    const double nanoseconds = work->second();
    if (cudaGetLastError() != cudaSuccess) return 1;
    std::cout << name << ' ' << nanoseconds << std::endl;
  }
  return 0;
}
