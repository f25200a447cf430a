// A buffer is released early to save memory, and again by the clean-up.

#include "sample.hpp"

struct Model {
  float* weights = nullptr;
  float* gradients = nullptr;
};

void freeze(Model& model, bool fixed) {
  cudaFree(model.gradients);
  if (fixed) model.gradients = nullptr;
}

void destroy(const Model& model) {
  cudaFree(model.weights);
  cudaFree(model.gradients);  // BUG: freeze() has freed it.
}

int main(int argc, char** argv) {
  Model model;
  cudaMalloc(&model.weights, 4096);
  cudaMalloc(&model.gradients, 4096);
  freeze(model, is_fixed(argc, argv));
  destroy(model);
}
