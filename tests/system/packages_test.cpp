// Each way to get cuguard, outside the checkout.

#include "consumer.hpp"
#include "scenarios.hpp"

namespace cuguard::test {
namespace {

TEST_F(Packages, TheArchiveWorksWhereverItIsUnpacked) {
  ASSERT_TRUE(unpacks_archive("my tools"));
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

TEST_F(Packages, TheDebInstallsAndChecksAProgram) {
  if (!has_program("dpkg")) GTEST_SKIP() << "needs dpkg";
  EXPECT_EQ(run({"dpkg", "--field", package(".deb"), "Depends"}).out, "libc6 (>= 2.28)\n");
  // Into a root of its own, which lacks the packages that it depends on.
  ASSERT_TRUE(succeeds(
      {"sh", "-c",
       "mkdir -p root/var/lib/dpkg && PATH=$PATH:/usr/sbin:/sbin dpkg --root=root --log=dpkg.log "
       "--force-not-root --force-depends -i \"$0\"",
       package(".deb")}));
  const Result result =
      run({"env", "-C", "/", folder / "root/usr/bin/cuguard", "--simulate", kActor, "leak", "8"});
  EXPECT_TRUE(has(result.err, "actor.cu:"));
  EXPECT_EQ(result.status, 23);
}

TEST_F(Packages, TheWheelIsAllThatAPythonUserInstalls) {
  // The oldest Python that is supported. All that its own packages add is pytest.
  ASSERT_TRUE(succeeds(
      {kConda + "/python3.8/bin/python", "-m", "venv", "--system-site-packages", "my env"}));
  const std::string bin = folder / "my env/bin";
  ASSERT_TRUE(succeeds({bin + "/python", "-m", "pip", "install", "--no-index",
                        package("manylinux_2_28_x86_64.whl")}));
  const Result leak = run({bin + "/cuguard", "--simulate", kActor, "leak", "8"});
  EXPECT_TRUE(has(leak.err, "actor.cu:"));
  EXPECT_EQ(leak.status, 23);

  fs::copy(kSource + "/tests/programs/checked_suite.py", folder);
  fs::copy(kSource + "/tests/programs/little_torch.py", folder);
  const Result suite =
      run(with_little_torch() + Words{"PATH=/none", "CUGUARD_OPTIONS=emulate", bin + "/python",
                                      "-m", "pytest", "--cuguard", "checked_suite.py"});
  EXPECT_TRUE(has(suite.out, " 5 failed, 5 passed in ")) << suite.err;
  EXPECT_TRUE(has(suite.out, "extension.launch_fill(tensor.address, 1001)"));

  ASSERT_TRUE(succeeds({bin + "/python", "-m", "pip", "uninstall", "--yes", "cuguard"}));
  EXPECT_FALSE(fs::exists(folder / "my env/lib/libcuguard.so"));
}

// They come from another compiler, C++ library and toolkit than this build.
TEST_F(Packages, FindWhatThisBuildFinds) {
  ASSERT_TRUE(unpacks_archive("tree"));
  expect_no_allocator_in(folder / "tree/lib/libcuguard.so");
  // A definition that src/toolkit does not declare would leave its symbol weak, and unsupported.
  const auto modelled_in = [&](const std::string& tree) {
    return run({"sh", "-c", R"(nm -D "$0"/lib/cuguard/sim/*.so | grep -o ' T .*')", tree}).out;
  };
  EXPECT_TRUE(has(modelled_in(kBuild), " cuCtxSynchronize_v2\n"));
  EXPECT_EQ(modelled_in("tree"), modelled_in(kBuild));
  for (const Scenario& scenario : all_scenarios(Device::emulated)) {
    if (!scenario.is_of_main_build()) continue;
    const Report here = check(scenario.command(), scenario.options, Device::emulated);
    const Report there =
        with_report(Words{"tree/bin/cuguard", "--json", "report.json", "--emulate"} +
                    scenario.options + Words{"--"} + scenario.command());
    EXPECT_EQ(there.kinds(), here.kinds()) << scenario.name << "\n" << there.err;
    EXPECT_EQ(there.status, here.status) << scenario.name;
  }
}

TEST_F(Packages, DrawThePage) {
  if (!has_browser()) GTEST_SKIP() << "needs Chromium, and what scripts/setup --tests installs";
  ASSERT_TRUE(unpacks_archive("tree"));
  run({"tree/bin/cuguard", "--simulate", "--html", "packaged.html", kActor, "leak-sites", "9",
       "grow", "100"});
  EXPECT_TRUE(succeeds({"node", kSource + "/tests/page/packaged.js"}));
}

TEST_F(Packages, HaveTheLicencesOfWhatTheyCarry) {
  ASSERT_TRUE(unpacks_archive("tree"));
  for (const char* name :
       {"bzip2", "cli11", "elfutils", "fmt", "libboost-headers", "libcapstone", "liblzma",
        "libunwind", "libzlib", "lz4-c", "nlohmann_json", "r-dygraphs", "zstd"}) {
    EXPECT_TRUE(fs::exists(folder / "tree/share/doc/cuguard/licences" / name)) << name;
  }
}

TEST_F(Consumer, FetchContentLeavesTheParentAlone) {
  // The working tree, which may be ahead of any commit, or no repository at all.
  fs::create_directory(folder / "origin");
  for (const char* part : {"CMakeLists.txt", "cmake", "include", "preload", "src"}) {
    fs::copy(fs::path(kSource) / part, folder / "origin" / part, fs::copy_options::recursive);
  }
  ASSERT_TRUE(succeeds({"sh", "-c",
                        "cd origin && git init -qb main && git add . && git -c user.name=test -c "
                        "user.email= commit -qm tree"}));
  // Optimizing all of it a third time would take minutes, and is not what is tested here.
  write("unoptimized.sh", "exec \"$@\" -O0\n");
  ASSERT_TRUE(builds_consumer(
      {"-DCUGUARD_REPOSITORY=file://" + (folder / "origin").string(),
       "-DCMAKE_CXX_COMPILER_LAUNCHER=sh;" + (folder / "unoptimized.sh").string()}));
  expect_the_last_two_tests_to_fail();
  EXPECT_TRUE(has(run({"ctest", "--test-dir", "build", "-N"}).out, "Total Tests: 3\n"));
}

}  // namespace
}  // namespace cuguard::test
