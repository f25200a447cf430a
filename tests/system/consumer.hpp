// A separate project that uses cuguard, and the packages that scripts/package has made.
#pragma once

#include <fmt/format.h>

#include "harness.hpp"

namespace cuguard::test {

class Consumer : public System {
 protected:
  testing::AssertionResult succeeds(const Words& command) const {
    const Result result = run(command);
    return result.status == 0 ? testing::AssertionSuccess()
                              : testing::AssertionFailure() << result.out << result.err;
  }

  testing::AssertionResult builds_consumer(const Words& settings) const {
    fs::copy(kSource + "/tests/consumer", folder / "consumer");
    const auto configured = succeeds(Words{"cmake", "-S", "consumer", "-B", "build",
                                           "-DCMAKE_CUDA_ARCHITECTURES=75-virtual",
                                           fmt::format("-DCMAKE_CUDA_COMPILER={}", CUGUARD_NVCC)} +
                                     settings);
    return configured ? succeeds({"cmake", "--build", "build", "--parallel", "2"}) : configured;
  }

  void expect_the_last_two_tests_to_fail() const {
    for (const char* program : {"build/listed_first", "build/listed_last"}) {
      const Result result =
          run({"env", fmt::format("CUGUARD_OPTIONS=simulate={}", !has_gpu()), program});
      EXPECT_TRUE(has(result.out, "[       OK ] Consumer.Clean")) << result.err;
      EXPECT_TRUE(has(result.out, "[  FAILED  ] Consumer.Leaks"));
      EXPECT_TRUE(has(result.out, "[  FAILED  ] Consumer.FreesTwice"));
    }
  }
};

class Packages : public Consumer {
 protected:
  void SetUp() override {
    if (!fs::exists(kSource + "/dist")) GTEST_SKIP() << "needs scripts/package, and so conda";
  }

  static std::string package(std::string_view ending) {
    for (const auto& file : fs::directory_iterator(kSource + "/dist")) {
      if (file.path().string().ends_with(ending)) return file.path();
    }
    return "";
  }

  testing::AssertionResult unpacks_archive(const std::string& into) const {
    fs::create_directory(folder / into);
    return succeeds({"tar", "-xf", package(".tar.gz"), "-C", into, "--strip-components=1"});
  }

  static inline const std::string kConda = kSource + "/.conda";
};

}  // namespace cuguard::test
