// Runs a kernel of PTX in this process, with no driver around the emulator.
#pragma once

#include <cstring>
#include <deque>
#include <span>

#include "sim/emulate/launch.hpp"
#include "sim/emulate/module.hpp"
#include "text/bytes.hpp"
#include "text/error.hpp"

namespace cuguard::emulate {

class EmulatedKernels : Device, VariableStore {
 public:
  explicit EmulatedKernels(std::vector<std::string> units) : module_(std::move(units)) {}

  // Device memory, which the CPU reaches at the same address.
  template <class T>
  std::span<T> make(std::size_t count) {
    auto& block = blocks_.emplace_back(round_up(count * sizeof(T), sizeof(Line)) / sizeof(Line));
    return {reinterpret_cast<T*>(block.data()), count};
  }

  // Each argument takes eight bytes. Throws Error if the kernel is not modelled.
  template <class... Arguments>
  Outcome launch(const std::string& name, Launch launch, const Arguments&... arguments) {
    std::unique_ptr<Program>& program = programs_[name];
    if (program == nullptr) program = decode(module_, module_.function(name), *this);
    const std::array<Bits, sizeof...(Arguments)> words{word_of(arguments)...};
    for (const Bits& word : words) {
      launch.parameters.append(reinterpret_cast<const char*>(&word), 8);
    }
    return run(*program, launch, *this);
  }

 private:
  struct alignas(16) Line : std::array<char, 16> {};

  template <class T>
  static Bits word_of(std::span<T> memory) {
    return reinterpret_cast<Bits>(memory.data());
  }
  static Bits word_of(Bits number) { return number; }

  [[nodiscard]] Region region_at(std::uint64_t address) const override {
    for (const std::vector<Line>& block : blocks_) {
      const auto begin = reinterpret_cast<std::uint64_t>(block.data());
      const Region region{begin, block.size() * sizeof(Line), reinterpret_cast<char*>(begin)};
      if (region.holds(address)) return region;
    }
    return {};
  }
  std::uint64_t allocate(std::uint64_t /*size*/) override { return 0; }
  bool free(std::uint64_t /*address*/) override { return false; }

  std::uint64_t place(const ptx::Variable& /*variable*/, std::uint64_t size) override {
    if (size > std::uint64_t{1} << 24) throw Error("so large a variable");
    return word_of(make<char>(size));
  }
  void write(std::uint64_t address, std::string_view bytes) override {
    bytes.copy(reinterpret_cast<char*>(address), bytes.size());
  }

  Module module_;
  std::map<std::string, std::unique_ptr<Program>> programs_;
  std::deque<std::vector<Line>> blocks_;
};

}  // namespace cuguard::emulate
