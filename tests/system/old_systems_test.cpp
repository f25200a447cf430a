// The packages on the oldest system that they are for, with programs of CUDA 12.

#include "consumer.hpp"
#include "text/strings.hpp"

namespace cuguard::test {
namespace {

class PackagesOnOldSystems : public Packages {
 protected:
  // All that the file asks of the system beyond glibc 2.28, a line each.
  std::string demands_of(const fs::path& file, const fs::path& private_folder) const {
    std::string demands;
    const std::string headers = run({"objdump", "-p", file}).out;
    for (const std::string_view line : split(headers, "\n")) {
      const std::string_view word = line.substr(line.rfind(' ') + 1);
      const bool is_missing = contains(line, " NEEDED ") && !fs::exists(kGlibc / word) &&
                              !fs::exists(private_folder / word);
      const bool is_newer =
          word.starts_with("GLIBC_") &&
          (!word.starts_with("GLIBC_2.") || std::stoi(std::string(word.substr(8))) > 28);
      const bool is_of_this_machine =
          contains(line, "PATH ") && (word.starts_with('/') || contains(word, ":/"));
      if (is_missing || is_newer || is_of_this_machine) demands += fmt::format("{}\n", word);
    }
    return demands;
  }

  // Makes NAME_static and NAME_shared.
  testing::AssertionResult builds(const std::string& source) const {
    return succeeds({"sh", "-ec", R"(
      nvcc() { env -u NVCC_PREPEND_FLAGS "$0/cuda-12/bin/nvcc" -ccbin "$0/build/bin/g++" -cudadevrt none "$@"; }
      nvcc -c -g -lineinfo -arch=sm_90 -I "$1/include" "$1/$2" -o "$3.o"
      for runtime in static shared; do
        nvcc "$3.o" -o "$3_$runtime" -cudart $runtime -L "$0/cuda-12/lib" -Xcompiler -static-libstdc++,-static-libgcc -ldl -lpthread
      done)",
                     kConda, kSource, source, fs::path(source).stem()});
  }

  // Runs a command in a root that has only glibc 2.28, CUDA 12's runtime, and the test's folder.
  Words in_old_root(const Words& command) const {
    const std::string script = R"(exec bwrap --ro-bind "$0" /lib64 --bind "$PWD" "$PWD" \
      --ro-bind "$0"/../../../../cuda-12/lib/libcudart.so.12 /usr/lib64/libcudart.so.12 \
      --bind /proc /proc --dev-bind /dev /dev --setenv LD_BIND_NOW 1 --unsetenv LD_LIBRARY_PATH "$@")";
    return Words{"sh", "-c", script, kGlibc} + command;
  }

  Report check_in_old_root(const Words& arguments) const {
    return with_report(in_old_root(Words{"tree/bin/cuguard", "--json", "report.json"} + arguments));
  }

  static inline const fs::path kGlibc = kConda + "/build/x86_64-conda-linux-gnu/sysroot/lib64";
};

TEST_F(PackagesOnOldSystems, NoFileNeedsMoreThanGlibc228) {
  ASSERT_TRUE(unpacks_archive("archive"));
  ASSERT_TRUE(succeeds({"cmake", "-E", "tar", "xf", package(".whl")}));
  ASSERT_TRUE(succeeds({"cmake", "-E", "tar", "xf", package(".deb")}));
  ASSERT_TRUE(succeeds({"tar", "-xf", "data.tar.gz"}));
  const fs::path private_folder = folder / "archive/lib/cuguard";
  int launchers = 0;
  for (const auto& file : fs::recursive_directory_iterator(folder)) {
    if (!file.is_regular_file() || !read(file).starts_with("\177ELF")) continue;
    EXPECT_EQ(demands_of(file, private_folder), "") << file;
    launchers += file.path().filename() == "cuguard" ? 1 : 0;
  }
  EXPECT_EQ(launchers, 3);

  write("newer.c", "int gettid(void); int main(void) { return gettid(); }");
  if (succeeds({"cc", "newer.c", "-o", "newer"})) {
    EXPECT_TRUE(has(demands_of("newer", private_folder), "GLIBC_2.30"));
  }
}

class PackagesInAnOldRoot : public PackagesOnOldSystems {
 protected:
  void SetUp() override {
    Packages::SetUp();
    if (IsSkipped()) return;
    if (!succeeds({"sh", "-c", "bwrap --bind / / true"})) {
      GTEST_SKIP() << "needs bwrap, and the right to use it";
    }
    ASSERT_TRUE(unpacks_archive("tree"));
    ASSERT_TRUE(has(run(in_old_root({"/lib64/libc.so.6"})).out, "version 2.28"));
  }
};

TEST_F(PackagesInAnOldRoot, FindTheBugsOfCuda12ProgramsAndNoOthers) {
  const std::map<std::string, std::string> kinds{{"forgotten_size", "leak"},
                                                 {"host_pointer", "host-pointer"},
                                                 {"missing_wait", "stream-race"},
                                                 {"stale_graph", "use-after-free"},
                                                 {"stray_read", "out-of-bounds"}};
  for (const auto& [sample, kind] : kinds) {
    ASSERT_TRUE(builds("samples/" + sample + ".cu"));
    for (const char* runtime : {"static", "shared"}) {
      const std::string program = fmt::format("./{}_{}", sample, runtime);
      const Report buggy = check_in_old_root({"--emulate", program});
      ASSERT_EQ(buggy.kinds(), Words{kind}) << program << buggy.err;
      EXPECT_TRUE(has(buggy.err, sample + ".cu:"));
      const Report fixed = check_in_old_root({"--emulate", program, "--fixed"});
      EXPECT_EQ(fixed.kinds(), Words{}) << program << fixed.err;
      EXPECT_EQ(fixed.status, 0);
    }
  }
}

TEST_F(PackagesInAnOldRoot, WorkWithTheHostsHeapThreadsForksAndNoLauncher) {
  ASSERT_TRUE(builds(kActorSource));
  for (const char* actor : {"./actor_static", "./actor_shared"}) {
    const Report report = check_in_old_root({"--simulate", "--leak-check", "lost", actor,
                                             "fork-beside-dlclose", "leak", "8", "leak", "8"});
    EXPECT_EQ(report.kinds(), Words{"leak"}) << report.err;
    EXPECT_EQ(report.of_kind("leak").size(), 2U);

    const Result killed =
        run(in_old_root({"--setenv", "LD_PRELOAD", folder / "tree/lib/libcuguard.so", "--setenv",
                         "CUGUARD_OPTIONS", "simulate", actor, "free-twice", "raise", "9"}));
    EXPECT_TRUE(has(killed.err, "error: double-free"));
  }
}

}  // namespace
}  // namespace cuguard::test
