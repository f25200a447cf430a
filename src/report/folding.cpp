#include "report/folding.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

#include "symbolize/symbolizer.hpp"
#include "text/names.hpp"
#include "text/strings.hpp"

namespace cuguard::report {
namespace {

bool starts_with_any(std::string_view text, std::initializer_list<std::string_view> prefixes) {
  return std::any_of(prefixes.begin(), prefixes.end(),
                     [&](std::string_view p) { return text.starts_with(p); });
}

bool contains_any(std::string_view text, std::initializer_list<std::string_view> parts) {
  return std::any_of(parts.begin(), parts.end(),
                     [&](std::string_view part) { return contains(text, part); });
}

// nvcc turns a launch into a call of a host function with the kernel's name, which calls a stub
// whose name holds the kernel's mangled one.
bool is_host_side_of_kernel(const Frame& frame, const Frame& callee) {
  if (!contains(callee.function, "__device_stub_")) return false;
  const std::string name(bare_name(frame.function));
  return contains(callee.function, fmt::format("{}{}", name.size(), name)) ||
         bare_name(callee.function).ends_with("_stub__" + name) ||
         bare_name(callee.function).ends_with("_stub_" + name);
}

// nvcc names its headers by the way there from its own folder, unless it is told where they are.
bool is_in_toolkit(const std::string& file) {
  const std::size_t folder = file.rfind("/include/");
  if (folder == std::string::npos) return false;
  return contains(file, "/bin/../") ||
         access((file.substr(0, folder) + "/include/cuda_runtime_api.h").c_str(), F_OK) == 0;
}

// gtest_main's main, which usually has no lines.
bool is_test_runner(const Frame& frame, const Frame& callee) {
  return frame.function == "main" && frame.line == 0 && callee.function.starts_with("testing::");
}

bool is_interpreter(const Frame& frame) {
  return starts_with_any(file_name_of(frame.module), {"python", "libpython"}) ||
         starts_with_any(frame.function,
                         {"_PyEval_", "PyEval_", "_PyObject_", "PyObject_", "_PyFunction_"});
}

}  // namespace

bool is_plumbing(const Frame& frame) {
  if (frame.is_python()) return false;
  if (frame.module == symbolize::kKernelModule && is_in_toolkit(frame.file)) return true;
  // Without debug information, the toolkit's inline wrappers are known by being templates.
  const bool is_wrapper =
      frame.file.empty() && frame.function.starts_with("cuda") && frame.function.ends_with('>');
  return is_wrapper || symbolize::is_system_module(frame.module) || is_interpreter(frame) ||
         frame.function == "_start" || contains(frame.function, "__device_stub_") ||
         starts_with_any(frame.function,
                         {"libcudart_static_", "__cuda", "std::", "__gnu_cxx::", "testing::",
                          "thrust::", "cub::", "cuda::std::", "RUN_ALL_TESTS", "cuguard_pool_"}) ||
         contains_any(frame.file,
                      {"/include/cuda_runtime.h", "/include/crt/", "/include/cccl/",
                       "/include/thrust/", "/include/cub/", "/include/c++/", "/include/cuguard/",
                       "/include/x86_64-linux-gnu/bits/", "/gtest_main.cc", "/gmock_main.cc"});
}

bool is_generated(std::string_view path) { return contains(path, "/torchinductor_"); }

bool is_installed(const Frame& frame) {
  const std::string& path = frame.binary_or_script();
  return is_generated(path) ||
         contains_any(
             path, {"/site-packages/", "/dist-packages/", "/lib/python3", "/__triton_launcher."}) ||
         path.starts_with("<frozen") ||
         starts_with_any(frame.function, {"rmm::", "cuda::mr::", "cuda::__"});
}

Frames without_packages(Frames frames) {
  const auto is_packages = [](const Frame* frame) { return is_installed(*frame); };
  if (!std::ranges::all_of(frames, is_packages)) std::erase_if(frames, is_packages);
  return frames;
}

Frames fold(const Frames& frames) {
  Frames shown;
  for (std::size_t i = 0; i < frames.size(); ++i) {
    const Frame& frame = *frames[i];
    const bool is_glue = i > 0 && (is_host_side_of_kernel(frame, *frames[i - 1]) ||
                                   is_test_runner(frame, *frames[i - 1]));
    if (!is_glue && !is_plumbing(frame)) shown.push_back(&frame);
  }
  return shown.empty() ? frames : shown;
}

}  // namespace cuguard::report
