// Times one batch of the sample cuDNN pipeline, without its bugs.

#include "../samples/pipeline/pipeline.hpp"
#include "timing.hpp"

int main() {
  std::mt19937 generator(1);
  const std::vector<float> image = random_image(generator);
  std::vector<float> output(kOutputSize);
  Pipeline pipeline(random_weights(generator), {});
  return serve({{"pipeline", [&] { return time_each(15, [&] { pipeline.run(image, output); }); }}});
}
