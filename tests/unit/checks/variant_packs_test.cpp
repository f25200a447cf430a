#include "checks/program.hpp"

namespace cuguard::test {
namespace {

class VariantPacks : public Checked {
 protected:
  using Name = events::Attribute::Name;
  enum : std::uint64_t { kInput = 0x10, kOperation, kPlan, kPack };

  // A plan whose tensor 7 has 24 bytes, and which needs a workspace of 16.
  void build(std::optional<Name> property = {}) {
    for (const std::uint64_t handle : {kInput, kOperation, kPlan, kPack}) {
      tell(events::Create{{&resources::backend_descriptor, handle}}, kLibraryCall);
    }
    set(kInput, Name::tensor_id, {7});
    set(kInput, Name::dimensions, {2, 3});
    set(kInput, Name::element_bits, {32});
    if (property) set(kInput, *property, {1});
    set(kOperation, Name::parts, {kInput});
    set(kPlan, Name::parts, {kOperation});
    set(kPack, Name::pack_ids, {7});
  }

  void set(std::uint64_t descriptor, Name name, const std::vector<std::uint64_t>& values) {
    tell(events::Attribute{descriptor, name, values}, kLibraryCall);
  }

  Texts execute(std::uint64_t pointer, std::uint64_t workspace = 0) {
    set(kPack, Name::pack_pointers, {pointer});
    set(kPack, Name::workspace, {workspace});
    submit(events::Execute{{{&resources::k_cudnnHandle_t, 0x600}}, kPlan, kPack, [] { return 16; }},
           status::success, kLibraryCall);
    return kinds();
  }
};

TEST_F(VariantPacks, MustFitTheTensorsAndTheWorkspaceOfTheirPlan) {
  build();
  EXPECT_EQ(execute(allocate(24), allocate(16)), Texts{});
  EXPECT_EQ(execute(allocate(23)), Texts{"out-of-bounds"});
  EXPECT_EQ(execute(allocate(24), allocate(15)), Texts{"out-of-bounds"});
  EXPECT_EQ(execute(kHostMemory), Texts{"host-pointer"});
}

TEST_F(VariantPacks, MayOverrideTheShapesOfTheirPlan) {
  build();
  set(kPack, Name::overridden_ids, {8});
  EXPECT_EQ(execute(allocate(8)), Texts{"out-of-bounds"});
  set(kPack, Name::overridden_ids, {7});
  EXPECT_EQ(execute(allocate(8), allocate(8)), Texts{});
  EXPECT_EQ(execute(kHostMemory), Texts{"host-pointer"});
}

TEST_F(VariantPacks, MayPassATensorByValue) {
  build(Name::is_by_value);
  EXPECT_EQ(execute(kHostMemory), Texts{});
}

TEST_F(VariantPacks, KnowNoSizeForAnIrregularTensor) {
  build(Name::irregularity);
  EXPECT_EQ(execute(allocate(1)), Texts{});
}

}  // namespace
}  // namespace cuguard::test
