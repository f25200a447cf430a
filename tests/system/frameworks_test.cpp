// The Python frameworks themselves, on a GPU.

#include <fmt/format.h>

#include "harness.hpp"
#include "text/strings.hpp"

namespace cuguard::test {
namespace {

class WithFrameworks : public System {
 protected:
  void SetUp() override {
    SKIP_WITHOUT(Device::gpu);
    const std::string probe =
        "import importlib.util as u; exit(not all(map(u.find_spec, ['torchvision', 'jax', 'cupy', "
        "'triton', 'numba', 'transformers', 'lightning', 'pytest'])))";
    if (run({"python3", "-c", probe}).status != 0) {
      GTEST_SKIP() << "needs PyTorch, JAX, CuPy, Triton, Numba, transformers, Lightning and pytest";
    }
  }

  static Words program(const std::string& name) {
    const auto parts = split(name, " ");
    return {"python3", fmt::format("{}/tests/frameworks/{}.py", kSource, parts[0]),
            std::string(parts[1])};
  }
};

class Frameworks : public WithFrameworks, public testing::WithParamInterface<std::string> {};

TEST_P(Frameworks, GiveTheSameResultsAndNoError) {
  Background native(program(GetParam()), folder);
  const Report report = check(program(GetParam()), {}, Device::gpu);
  EXPECT_EQ(report.kinds(), Words{}) << report.err;
  EXPECT_EQ(report.status, 0) << report.err;
  EXPECT_EQ(report.out, native.finish().out);
  EXPECT_FALSE(report.of_kind("cached").empty());
  EXPECT_FALSE(has(report.err, "is not known"));
}

INSTANTIATE_TEST_SUITE_P(
    Gpu, Frameworks,
    testing::Values("torch_programs resnet", "torch_programs transformer",
                    "torch_programs data_loader", "torch_programs compiled",
                    "torch_programs cuda_graph", "torch_programs expandable_segments",
                    "torch_programs profiler", "torch_programs libraries",
                    "torch_programs async_graph", "torch_programs side_streams",
                    "other_programs cupy_streams", "torch_programs faulthandler_survives",
                    "other_programs cupy_libraries", "other_programs jax_training",
                    "other_programs cupy_maths", "triton_programs products",
                    "torch_programs uncached_libraries", "torch_programs language_model",
                    "torch_programs lightning_lstm", "torch_programs attention",
                    "torch_programs linear_algebra", "torch_programs shared_tensors",
                    "torch_programs reduce_overhead", "other_programs cupy_own_hooks",
                    "other_programs numba_kernels"));

using GpuFrameworkBugs = WithFrameworks;

TEST_F(GpuFrameworkBugs, AKeptOutputIsGrowthAtItsPythonLine) {
  const std::string file = "tests/frameworks/torch_programs.py";
  const Report report = check(program("torch_programs keeps_outputs"), {}, Device::gpu);
  ASSERT_EQ(report.of_kind("growth").size(), 1U) << report.err;
  EXPECT_TRUE(report.of_kind("growth")[0].passes_mark(file, "growth"));
}

TEST_F(GpuFrameworkBugs, AProductThatDoesNotWaitForItsInputIsARace) {
  const std::string file = "tests/frameworks/torch_programs.py";
  const Report report = check(program("torch_programs forgets_to_wait"), {}, Device::gpu);
  ASSERT_EQ(report.kinds(), Words{"stream-race"}) << report.err;
  EXPECT_TRUE(report.findings[0].passes_mark(file, "stream-race")) << report.err;
  EXPECT_TRUE(report.findings[0].passes_mark(file, "raced", "raced_with"));
}

TEST_F(GpuFrameworkBugs, ATritonKernelIsCheckedFromItsCubin) {
  const std::string file = "tests/frameworks/triton_programs.py";
  EXPECT_EQ(check(program("triton_programs add"), {}, Device::gpu).status, 0);
  const Report report = check(program("triton_programs add_too_many"), {}, Device::gpu);
  // It reads the element too, which is the same bug.
  ASSERT_EQ(report.kinds(), Words{"buffer-overrun"}) << report.err;
  EXPECT_TRUE(report.findings[0].passes_mark(file, "overrun")) << report.err;
  EXPECT_TRUE(has(report.err, "by thread (116,0,0) of block (3,0,0)"));
}

TEST_F(GpuFrameworkBugs, RawAllocationsAreStillLeaks) {
  EXPECT_EQ(check(program("other_programs cupy_raw_leak"), {}, Device::gpu).kinds(), Words{"leak"});
  EXPECT_EQ(
      check(program("extension_leak " + kBuild + "/tests/libplugin_shared.so"), {}, Device::gpu)
          .kinds(),
      Words{"leak"});
}

const std::string kTensorBugs = "tests/frameworks/tensor_bugs.py";

struct TensorBug {
  std::string program;
  std::string kind;
  std::string kernel_line = {};
  std::string allocator = {};
};

class TensorBugs : public WithFrameworks, public testing::WithParamInterface<TensorBug> {};

TEST_P(TensorBugs, AreOneFindingAtTheirPythonLine) {
  const auto& [name, kind, kernel_line, allocator] = GetParam();
  const Words command =
      Words{"env", "PYTORCH_CUDA_ALLOC_CONF=" + allocator} + program("tensor_bugs " + name);
  Background fixed(Words{kLauncher, "--fail-on=warning,growth"} + command + Words{"--fixed"},
                   folder);
  const Report report = check(command, {}, Device::gpu);
  const Result near_miss = fixed.finish();
  EXPECT_EQ(near_miss.status, 0) << near_miss.err;
  ASSERT_EQ(report.kinds_and_growth(), Words{kind}) << report.err;
  const Finding finding = report.of_kind(kind)[0];
  const std::string mark = name == "overrun_in_a_private_pool" ? "overrun" : name;
  EXPECT_TRUE(finding.passes_mark(kTensorBugs, mark)) << report.err;
  if (!kernel_line.empty()) {
    EXPECT_TRUE(finding.passes_mark(kTensorBugs, kernel_line, "kernel_stack")) << report.err;
  }
}

INSTANTIATE_TEST_SUITE_P(Gpu, TensorBugs,
                         testing::ValuesIn(std::vector<TensorBug>{
                             {"unmasked_load", "out-of-bounds", "load"},
                             {"overrun", "buffer-overrun", "store"},
                             {"overrun", "buffer-overrun", "store", "expandable_segments:True"},
                             {"overrun", "buffer-overrun", "store", "backend:cudaMallocAsync"},
                             {"overrun_in_a_private_pool", "buffer-overrun", "store"},
                             {"overrun_in_a_graph", "buffer-overrun", "store"},
                             {"overrun_in_a_graph", "buffer-overrun", "store",
                              "expandable_segments:True"},
                             {"freed_before_a_replay", "use-after-free"},
                             {"compiled_index", "out-of-bounds"},
                             {"long_copy", "out-of-bounds"},
                             {"small_blas_operand", "out-of-bounds"},
                             {"small_dnn_operand", "out-of-bounds"},
                             {"keeps_outputs", "growth"},
                             {"keeps_outputs", "growth", "", "backend:cudaMallocAsync"},
                             {"runs_out", "out-of-memory"},
                             {"raw_kernel", "buffer-overrun"}}));

TEST_F(GpuFrameworkBugs, AnExtensionOverrunsOneTensorAndIsGivenAFreedOne) {
  const Report report = check(program("tensor_bugs in_extension"), {}, Device::gpu);
  ASSERT_EQ(report.kinds(), (Words{"buffer-overrun", "use-after-free"})) << report.err;
  const Finding &overrun = report.findings[0], &use = report.findings[1];
  EXPECT_TRUE(overrun.passes_mark(kTensorBugs, "overruns_into_the_next"));
  EXPECT_TRUE(overrun.passes_mark("tests/frameworks/extension_kernels.cu", "fill", "kernel_stack"));
  EXPECT_TRUE(use.passes_mark(kTensorBugs, "given_a_freed_tensor"));
  EXPECT_TRUE(use.passes_mark(kTensorBugs, "freed_early", "freed_at"));
}

TEST_F(GpuFrameworkBugs, AFaultInAKernelOfPyTorchIsTracedToItsPythonLine) {
  for (const auto& [name, kind] : {std::pair{"faults", "gpu-fault"}, {"asserts", "api-error"}}) {
    const Words command = program(fmt::format("tensor_bugs {}", name));
    Background native(command, folder);
    const Report report = check(command, {"--explain-faults"}, Device::gpu);
    EXPECT_EQ(report.out, native.finish().out);
    ASSERT_EQ(report.kinds(), Words{kind}) << report.err;
    EXPECT_TRUE(has(report.findings[0].message, "elementwise_kernel"));
    EXPECT_TRUE(report.findings[0].passes_mark(kTensorBugs, name)) << report.err;
  }
}

TEST_F(GpuFrameworkBugs, PytestFailsTheLeakingAndTheOverrunningTest) {
  const Result result =
      run(pytest("python3") + Words{"--cuguard", kSource + "/tests/frameworks/tensor_suite.py"});
  EXPECT_TRUE(has(result.out, "2 failed, 1 passed"));
  EXPECT_TRUE(has(result.out, "test_clean PASSED"));
  EXPECT_TRUE(has(result.out, "in 1 tensor from PyTorch was left behind"));
  EXPECT_TRUE(has(result.out, "error: buffer-overrun"));
}

}  // namespace
}  // namespace cuguard::test
