// The fake driver's device code. It runs nothing: tests write the records that a twin would.
#pragma once

#include <map>

#include "device_code/twin/mailbox.hpp"
#include "driver/code.hpp"

namespace cuguard::test {

// Every kernel of the program's is in this one.
inline constexpr std::uint64_t kModule = 0x800;

class FakeCode final : public driver::Code {
 public:
  static constexpr std::uint64_t kFirstTwin = 0x9000;

  std::optional<driver::KernelTraits> traits_of(std::uint64_t kernel) override {
    const bool is_twin = kernel >= kFirstTwin;
    return driver::KernelTraits{
        kernel, kModule, 90, 90, is_twin ? twin_registers : 16, 512, is_twin ? twin_spills : 0};
  }
  std::uint64_t library_of(std::uint64_t /*kernel*/) override { return 0; }
  std::uint64_t module_of(std::uint64_t /*function*/) override { return kModule; }
  Range variable_beside(const driver::KernelTraits& /*kernel*/,
                        const std::string& symbol) override {
    return variables.contains(symbol) ? variables.at(symbol) : Range{};
  }

  driver::LoadedKernel load(const std::string& /*ptx*/, const std::string& /*symbol*/) override {
    if (!failure.empty()) return {.failure = failure};
    const std::uint64_t handle = kFirstTwin + loads++;
    return {handle, handle};
  }
  void unload(std::uint64_t /*module*/) override { ++unloads; }
  void copy_attributes(std::uint64_t /*from*/, std::uint64_t /*to*/) override {}

  std::uint64_t share(void* memory, std::size_t /*size*/) override {
    mailbox = static_cast<twin::Mailbox*>(memory);
    return reinterpret_cast<std::uint64_t>(memory);
  }

  bool replace_kernels(std::uint64_t executable, std::uint64_t /*graph*/,
                       const driver::Replacer& replace) override {
    for (const GraphNode& node : nodes) replace_kernel(executable, node, replace);
    return takes_substitutes;
  }
  bool replace_kernels_of_child(std::uint64_t executable, std::uint64_t /*node*/,
                                std::uint64_t child, const driver::Replacer& replace) override {
    return replace_kernels(executable, child, replace);
  }
  bool replace_kernel(std::uint64_t /*executable*/, const GraphNode& node,
                      const driver::Replacer& replace) override {
    Substitute substitute;
    replace(node, substitute);
    if (change_node) change_node(substitute);
    words.assign(substitute.words.begin(), substitute.words.end());
    return takes_substitutes;
  }

  std::vector<GraphNode> nodes;  // Of any graph.
  std::map<std::string, Range> variables;
  std::string failure;
  unsigned twin_registers = 32;
  unsigned twin_spills = 0;
  bool takes_substitutes = true;
  std::function<void(const Substitute&)> change_node;

  twin::Mailbox* mailbox = nullptr;
  std::vector<std::uint64_t> words;  // Of the last substitute.
  int loads = 0;
  int unloads = 0;
};

}  // namespace cuguard::test
