// The packages, and a separate project that uses cuguard from them and from git.

#include <fmt/core.h>

#include "harness.hpp"

namespace cuguard::test {
namespace {

class Packages : public System {
 protected:
  testing::AssertionResult succeeds(const Words& command) const {
    const Result result = run(command);
    return result.status == 0 ? testing::AssertionSuccess()
                              : testing::AssertionFailure() << result.out << result.err;
  }

  testing::AssertionResult pack(const std::string& generator) const {
    return succeeds({"cpack", "--config", kBuild + "/CPackConfig.cmake", "-G", generator, "-B",
                     folder / "packages"});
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

TEST_F(Packages, TheArchiveWorksWhereverItIsUnpacked) {
  ASSERT_TRUE(pack("TGZ"));
  ASSERT_TRUE(succeeds(
      {"sh", "-c",
       "mkdir 'my tools' && tar -xf packages/*.tar.gz -C 'my tools' --strip-components=1"}));
  const std::string prefix = folder / "my tools";
  ASSERT_TRUE(builds_consumer({"-DCMAKE_PREFIX_PATH=" + prefix,
                               "-DMEMORYCHECK_COMMAND=" + prefix + "/bin/cuguard",
                               "-DMEMORYCHECK_TYPE=CudaSanitizer"}));
  expect_the_last_two_tests_to_fail();

  const auto memcheck = [&](const std::string& test) {
    return run({"env", "CUGUARD_OPTIONS=simulate", "ctest", "--test-dir", "build", "-T", "memcheck",
                "-R", test})
        .out;
  };
  EXPECT_TRUE(has(memcheck("leaking"), "Memory checking results:\nMemory leak - 1\n"));
  EXPECT_TRUE(has(memcheck("double_free"), "Memory checking results:\nDouble free - 1\n"));
  const std::string clean = memcheck("clean");
  EXPECT_TRUE(has(clean, "100% tests passed"));
  EXPECT_FALSE(has(clean, "Defects"));

  EXPECT_TRUE(has(run({"ldd", prefix + "/bin/cuguard"}).out, "lib/cuguard/libdw.so"));
  EXPECT_TRUE(has(read("my tools/share/man/man1/cuguard.1"), "\\-\\-generate\\-suppressions"));
  fs::rename(prefix, folder / "tools");
  const std::string compile =
      "cc \"$0\" $(PKG_CONFIG_PATH=$PWD/tools/lib/pkgconfig pkg-config --cflags --libs cuguard) && "
      "./a.out";
  EXPECT_TRUE(
      has(run({"sh", "-c", compile, kSource + "/tests/programs/plain_c.c"}).out, "active 1"));
}

TEST_F(Packages, FetchContentLeavesTheParentAlone) {
  // The working tree, which may be ahead of any commit, or no repository at all.
  fs::create_directory(folder / "origin");
  for (const char* part : {"CMakeLists.txt", "cmake", "include", "preload", "src"}) {
    fs::copy(fs::path(kSource) / part, folder / "origin" / part, fs::copy_options::recursive);
  }
  ASSERT_TRUE(succeeds({"sh", "-c",
                        "cd origin && git init -qb main && git add . && git -c user.name=test -c "
                        "user.email= commit -qm tree"}));
  ASSERT_TRUE(builds_consumer({"-DCUGUARD_REPOSITORY=file://" + (folder / "origin").string()}));
  expect_the_last_two_tests_to_fail();
  EXPECT_TRUE(has(run({"ctest", "--test-dir", "build", "-N"}).out, "Total Tests: 3\n"));
}

TEST_F(Packages, TheDebInstallsAndChecksAProgram) {
  ASSERT_TRUE(pack("DEB"));
  // Into a root of its own, which lacks the packages that it depends on.
  ASSERT_TRUE(succeeds(
      {"sh", "-c",
       "mkdir -p root/var/lib/dpkg && PATH=$PATH:/usr/sbin:/sbin dpkg --root=root --log=dpkg.log "
       "--force-not-root --force-depends -i packages/*.deb"}));
  const Result result =
      run({"env", "-C", "/", folder / "root/usr/bin/cuguard", "--simulate", kActor, "leak", "8"});
  EXPECT_TRUE(has(result.err, "actor.cu:"));
  EXPECT_EQ(result.status, 23);
}

}  // namespace
}  // namespace cuguard::test
