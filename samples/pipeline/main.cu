// usage: cudnn_pipeline [--bug NAME]... | --fixed [--time]
//
// With no argument it has the bugs that can be seen together. --fixed has none, and compares its
// output with the CPU's.

#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <map>
#include <random>

#include "../sample.hpp"
#include "pipeline.hpp"

namespace {

constexpr int kBatches = 4;

const std::map<std::string_view, bool Bugs::*> kBugs{
    {"leak-descriptors", &Bugs::leaks_descriptors},
    {"leak-workspace", &Bugs::leaks_workspace},
    {"small-output", &Bugs::has_small_output},
    {"unset-output", &Bugs::has_unset_output},
    {"host-output", &Bugs::has_host_output},
    {"double-destroy", &Bugs::destroys_handle_twice}};

bool parse_bugs(int argc, char** argv, Bugs& bugs) {
  if (argc == 1) {
    bugs.leaks_descriptors = bugs.leaks_workspace = bugs.has_small_output =
        bugs.destroys_handle_twice = true;
  }
  for (int i = 1; i < argc; ++i) {
    const std::string_view word = argv[i];
    if (word == "--bug" && i + 1 < argc && kBugs.count(argv[i + 1]) != 0) {
      bugs.*kBugs.at(argv[++i]) = true;
    } else if (word != "--fixed" && word != "--time") {
      std::fprintf(stderr, "usage: cudnn_pipeline [--bug NAME]... | --fixed [--time]\nthe bugs:");
      for (const auto& bug : kBugs) std::fprintf(stderr, " %s", bug.first.data());
      std::fprintf(stderr, "\n");
      return false;
    }
  }
  if (is_fixed(argc, argv)) bugs = {};
  return true;
}

bool matches_cpu(const std::vector<float>& image, const Weights& weights,
                 const std::vector<float>& output) {
  for (size_t i = 0; i < output.size(); ++i) {
    if (!(std::abs(output[i] - expected_output(image, weights, static_cast<int>(i))) < 1e-3F)) {
      return false;
    }
  }
  return true;
}

void print_time(Pipeline& pipeline, const std::vector<float>& image, std::vector<float>& output) {
  std::vector<double> times(1000);
  for (double& time : times) {
    const auto start = std::chrono::steady_clock::now();
    pipeline.run(image, output);
    time =
        std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - start).count();
  }
  std::sort(times.begin(), times.end());
  std::printf("pipeline %.0f\n", times[times.size() / 2]);
}

}  // namespace

int main(int argc, char** argv) {
  Bugs bugs;
  cudaDeviceProp device{};
  if (!parse_bugs(argc, argv, bugs)) return 2;
  if (cudaGetDeviceProperties(&device, 0) != cudaSuccess) {
    std::fprintf(stderr, "there is no GPU; try cuguard --simulate\n");
    return 1;
  }
  const bool checks_numbers =
      is_fixed(argc, argv) && std::strstr(device.name, "simulated") == nullptr;

  std::mt19937 generator(1);
  const Weights weights = random_weights(generator);
  std::vector<float> output(kOutputSize);
  Pipeline pipeline(weights, bugs);
  for (int batch = 0; batch < kBatches; ++batch) {
    const std::vector<float> image = random_image(generator);
    pipeline.run(image, output);
    if (checks_numbers && !matches_cpu(image, weights, output)) {
      std::fprintf(stderr, "batch %d differs from the CPU reference\n", batch);
      return 1;
    }
    if (batch == 0 && has_flag(argc, argv, "--time")) print_time(pipeline, image, output);
  }
  std::printf("ran %d batches on %s%s\n", kBatches, device.name,
              checks_numbers ? "; they match the CPU reference" : "");
}
