// ptxas must accept the twin of every kernel that the build has.

#include <deque>
#include <set>

#include "device_code/fat_binary.hpp"
#include "device_code/kept_ptx.hpp"
#include "device_code/ptx/unit.hpp"
#include "device_code/twin/plan.hpp"
#include "elf/elf_file.hpp"
#include "harness.hpp"
#include "os/mapped_file.hpp"

namespace cuguard::test {
namespace {

struct Twins {
  void add(const std::deque<ptx::Unit>& linked, const twin::Wishes& wishes) {
    std::vector<const ptx::Unit*> units;
    for (const ptx::Unit& unit : linked) units.push_back(&unit);
    for (const ptx::Unit& unit : linked) {
      for (const auto& [name, entry] : unit.functions()) {
        try {
          if (entry.is_kernel) {
            texts.emplace(twin::make_twin(units, name, wishes).ptx, unit.target());
          }
        } catch (const twin::Refusal& refusal) {
          refusals.insert(refusal.omission);
        }
      }
    }
  }

  // What is compiled separately is taken together for each architecture, and all else alone.
  void add_program(const fs::path& path, const twin::Wishes& wishes) {
    const MappedFile file(path);
    for (const bool is_linked : {false, true}) {
      std::map<std::size_t, std::deque<ptx::Unit>> groups;
      for (const auto& image : device_code::images_in(
               ElfView(file.bytes()).section(is_linked ? "__nv_relfatbin" : ".nv_fatbin"))) {
        if (image.is_ptx && !image.bytes.empty()) {
          groups[is_linked ? image.architecture.number : groups.size()].emplace_back(
              image.unpack());
        }
      }
      for (const auto& [key, units] : groups) add(units, wishes);
    }
  }

  std::map<std::string, std::string> texts;  // With their targets.
  std::set<Omission> refusals;
};

class EveryTwin : public System, public testing::WithParamInterface<bool> {};

TEST_P(EveryTwin, IsAcceptedByPtxas) {
  const bool checks_all = GetParam();
  Twins twins;
  for (const char* part : {"/tests", "/samples", "/bench"}) {
    std::error_code absent;
    for (const fs::directory_entry& entry : fs::directory_iterator(kBuild + part, absent)) {
      if (entry.is_regular_file()) twins.add_program(entry, {checks_all, checks_all, 64});
    }
  }
  EXPECT_GE(twins.texts.size(), 25U);
  EXPECT_EQ(twins.refusals, std::set{Omission::function_pointers});
  for (const auto& [text, target] : twins.texts) {
    write("twin.ptx", text);
    const Result result =
        run({fs::canonical(CUGUARD_NVCC).replace_filename("ptxas"), "-arch", target, "twin.ptx"});
    ASSERT_EQ(result.status, 0) << result.err << text;
  }
}

INSTANTIATE_TEST_SUITE_P(WithAndWithoutEveryOption, EveryTwin, testing::Bool());

// Or those scenarios would run twins.
TEST(KernelsWithoutPtx, HaveNoneInsideTheirCubinsEither) {
  const MappedFile file(kBuild + "/tests/scenarios_cubins");
  const auto images = device_code::images_in(ElfView(file.bytes()).section(".nv_fatbin"));
  EXPECT_FALSE(images.empty());
  for (const device_code::Image& image : images) {
    EXPECT_FALSE(image.is_ptx);
    EXPECT_FALSE(device_code::keeps_ptx(image.unpack()));
  }
}

}  // namespace
}  // namespace cuguard::test
