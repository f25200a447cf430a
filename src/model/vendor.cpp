#include "model/vendor.hpp"

#include <array>

#include "text/strings.hpp"

namespace cuguard {
namespace {

struct Vendor {
  std::string_view stem;
  std::string_view name;
};

constexpr auto kVendors = std::to_array<Vendor>({
    {"cudnn", "cuDNN"},       {"cublas", "cuBLAS"},     {"nvblas", "cuBLAS"},
    {"cufft", "cuFFT"},       {"curand", "cuRAND"},     {"cusparse", "cuSPARSE"},
    {"cusolver", "cuSOLVER"}, {"cutensor", "cuTENSOR"}, {"cudss", "cuDSS"},
    {"cufile", "cuFile"},     {"cupti", "CUPTI"},       {"nccl", "NCCL"},
    {"nppc", "NPP"},          {"nppi", "NPP"},          {"npps", "NPP"},
    {"nvjpeg", "nvJPEG"},     {"nvshmem", "NVSHMEM"},   {"nvinfer", "TensorRT"},
    {"nvcuvid", "NVDEC"},     {"nvoptix", "OptiX"},     {"nvperf", "CUPTI"},
});

}  // namespace

std::string_view vendor_of_module(std::string_view path) {
  const std::string_view file = file_name_of(path);
  // NVIDIA's libraries have a versioned name, or just their own; a user's "libcudnn_layers.so" has
  // not.
  if (!file.starts_with("lib")) return {};
  for (const Vendor& vendor : kVendors) {
    if (file.substr(3).starts_with(vendor.stem) &&
        (contains(file, ".so.") || file.substr(3 + vendor.stem.size()) == ".so")) {
      return vendor.name;
    }
  }
  return {};
}

bool is_nvidia_module(std::string_view path) {
  const std::string_view file = file_name_of(path);
  // Python packages put a hash in the names of the libraries that they bundle.
  return file.starts_with("libcudart.") || file.starts_with("libcudart-") ||
         is_cuda_driver_module(path) || !vendor_of_module(path).empty();
}

bool is_cuda_driver_module(std::string_view path) {
  const std::string_view file = file_name_of(path);
  return file.starts_with("libcuda.so") || file == kSimulatorFile;
}

}  // namespace cuguard
