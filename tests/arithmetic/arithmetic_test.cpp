// The emulator's arithmetic against a GPU's: live where there is one, and everywhere against the
// digests of what one gave.

#include <cuda.h>
#include <dlfcn.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gtest/gtest.h>

#include <cmath>
#include <fstream>

#include "emulated_kernel.hpp"
#include "kernels.hpp"
#include "sim/emulate/table.hpp"

namespace cuguard::arithmetic {
namespace {

#define CUGUARD_SPELL(function) #function
#define DRIVER(function) \
  reinterpret_cast<decltype(&(function))>(dlsym(driver(), CUGUARD_SPELL(function)))

void* driver() {
  static void* const kDriver = dlopen("libcuda.so.1", RTLD_NOW);
  return kDriver;
}

bool start_gpu() {
  CUcontext context = nullptr;
  int major = 0;
  return driver() != nullptr && DRIVER(cuInit)(0) == CUDA_SUCCESS &&
         DRIVER(cuDeviceGetAttribute)(&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 0) ==
             CUDA_SUCCESS &&
         major >= 9 && DRIVER(cuDevicePrimaryCtxRetain)(&context, 0) == CUDA_SUCCESS &&
         DRIVER(cuCtxSetCurrent)(context) == CUDA_SUCCESS;
}

std::vector<Results> on_gpu(CUmodule module, std::size_t index,
                            const std::vector<Operands>& operands) {
  std::vector<Results> results(kThreads);
  CUdeviceptr in = 0;
  CUdeviceptr out = 0;
  CUfunction kernel = nullptr;
  std::array<void*, 2> arguments{&in, &out};
  DRIVER(cuMemAlloc)(&in, kThreads * (sizeof(Operands) + sizeof(Results)));
  out = in + kThreads * sizeof(Operands);
  DRIVER(cuMemcpyHtoD)(in, operands.data(), kThreads * sizeof(Operands));
  DRIVER(cuModuleGetFunction)(&kernel, module, fmt::format("k{}", index).c_str());
  EXPECT_EQ(DRIVER(cuLaunchKernel)(kernel, kThreads / kBlockSize, 1, 1, kBlockSize, 1, 1, 0,
                                   nullptr, arguments.data(), nullptr),
            CUDA_SUCCESS);
  EXPECT_EQ(DRIVER(cuMemcpyDtoH)(results.data(), out, kThreads * sizeof(Results)), CUDA_SUCCESS);
  DRIVER(cuMemFree)(in);
  return results;
}

std::vector<Results> emulated(emulate::EmulatedKernels& kernels, std::size_t index,
                              const std::vector<Operands>& operands) {
  const auto in = kernels.make<Operands>(kThreads);
  const auto out = kernels.make<Results>(kThreads);
  std::ranges::copy(operands, in.begin());
  const emulate::Outcome outcome = kernels.launch(
      fmt::format("k{}", index), {{kThreads / kBlockSize, 1, 1}, {kBlockSize, 1, 1}}, in, out);
  EXPECT_EQ(outcome.cause, "");
  return {out.begin(), out.end()};
}

// The emulator's result is the truth rounded, so it gets half a unit in the last place of its own.
bool is_close(const Tolerance& tolerance, const emulate::Type& type, const Operands& operands,
              const Results& ours, const Results& theirs) {
  for (unsigned i = 0; i < type.count; ++i) {
    const auto real = [&](emulate::Bits bits) {
      return emulate::real_of(type.part(bits, i), type);
    };
    const double a = real(ours[0]);
    const double b = real(theirs[0]);
    const double size = std::abs(real(operands[0]));
    if (tolerance.largest_operand != 0 && std::isfinite(size) && size > tolerance.largest_operand) {
      continue;
    }
    const double allowed =
        std::max(tolerance.absolute, std::abs(a) * tolerance.relative) +
        std::max(std::ldexp(std::abs(a), -type.fraction_bits - 1), emulate::real_of(1, type));
    if (a != b && !(std::isnan(a) && std::isnan(b)) &&
        !(std::abs(a - b) <= allowed && std::isfinite(a))) {
      return false;
    }
  }
  return true;
}

void compare(const Family& family, const std::string& form, const std::vector<Operands>& operands,
             const std::vector<Results>& ours, const std::vector<Results>& theirs) {
  std::string examples;
  unsigned differences = 0;
  for (unsigned i = 0; i < kThreads; ++i) {
    if (ours[i] == theirs[i] ||
        (!family.tolerance.is_exact() &&
         is_close(family.tolerance, type_for('s', form), operands[i], ours[i], theirs[i]))) {
      continue;
    }
    if (std::has_single_bit(++differences)) {
      examples +=
          fmt::format("\n  {:x} gives {:x}, and on the GPU {:x}", fmt::join(operands[i], " "),
                      fmt::join(ours[i], " "), fmt::join(theirs[i], " "));
    }
  }
  EXPECT_EQ(differences, 0U) << form << examples;
}

void add_to_digest(std::uint64_t& digest, const std::vector<Results>& all) {
  for (const Results& results : all) {
    for (const std::uint64_t word : results) {
      digest = std::rotl((digest ^ word) * 0x9e3779b97f4a7c15, 29) + 1;
    }
  }
}

std::string line_for(const Family& family, std::uint64_t digest) {
  return fmt::format("{:016x} {} {}", digest, family.shape, family.pattern);
}

// With CUGUARD_RECORD=FILE, it also writes the digests.
TEST(Arithmetic, IsThatOfTheGpu) {
  if (!start_gpu()) GTEST_SKIP() << "It needs a GPU of compute capability 9.0 or later.";
  const char* path = std::getenv("CUGUARD_RECORD");
  std::ofstream record(path != nullptr ? path : "/dev/null");
  std::size_t forms = 0;
  for (const Family& family : families()) {
    const std::string text = module_for(family);
    emulate::EmulatedKernels kernels({text});
    CUmodule module = nullptr;
    ASSERT_EQ(DRIVER(cuModuleLoadData)(&module, text.c_str()), CUDA_SUCCESS) << text;
    std::uint64_t digest = 0;
    std::size_t index = 0;
    for (const std::string& form : emulate::expand(family.pattern)) {
      const std::vector<Operands> operands = operands_for(family, form);
      const std::vector<Results> theirs = on_gpu(module, index, operands);
      compare(family, form, operands, emulated(kernels, index++, operands), theirs);
      add_to_digest(digest, theirs);
    }
    forms += index;
    if (family.tolerance.is_exact()) record << line_for(family, digest) << '\n';
  }
  fmt::print("{} forms, each on {} sets of operands\n", forms, kThreads);
}

TEST(Arithmetic, IsWhatAGpuGave) {
  std::ifstream recorded(CUGUARD_DIGESTS);
  for (const Family& family : families()) {
    if (!family.tolerance.is_exact()) continue;
    emulate::EmulatedKernels kernels({module_for(family)});
    std::uint64_t digest = 0;
    std::size_t index = 0;
    for (const std::string& form : emulate::expand(family.pattern)) {
      add_to_digest(digest, emulated(kernels, index++, operands_for(family, form)));
    }
    std::string line;
    std::getline(recorded, line);
    EXPECT_EQ(line_for(family, digest), line);
  }
}

}  // namespace
}  // namespace cuguard::arithmetic
