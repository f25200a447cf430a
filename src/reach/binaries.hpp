// Which of the loaded code and data is the program's own. The driver, the runtime, vendor libraries
// and the allocator know every address, so what they hold proves nothing.
#pragma once

#include <map>

#include "elf/modules.hpp"
#include "reach/span.hpp"

namespace cuguard::reach {

enum class Party {
  program,
  system,  // It acts for whoever has called it.
  vendor,
};

class Binaries {
 public:
  struct Binary : Span {
    const elf::Module* module = nullptr;
    Party party = Party::program;
    // These two leave out a static CUDA runtime's.
    std::vector<Span> data;
    std::vector<Span> thread_data;   // Counted from the start of a thread's block.
    std::vector<Span> runtime_code;  // And this is that runtime's.
  };

  // `allocator` is an address in the binary that serves malloc.
  explicit Binaries(const void* allocator)
      : allocator_(reinterpret_cast<std::uintptr_t>(allocator)) {}

  // Catches up with the loader. The next two need no lock of the loader's.
  void refresh();
  [[nodiscard]] std::span<const Binary> all() const { return loaded_; }
  [[nodiscard]] Party party_of_code(std::uint64_t address) const;

  // Whether some binary calls the allocator where the hooks do not see it: by a function of the
  // allocator's own, such as mallocx, or as an RTLD_DEEPBIND plugin does.
  [[nodiscard]] bool has_way_around_hooks() const;

  // The symbol of the variable at `address`. Empty if its binary has no name for it.
  std::string variable_at(const elf::Module& module, std::uint64_t address);

 private:
  struct Variable : Span {
    std::string symbol;
  };

  [[nodiscard]] Party party_of(const elf::Module& module) const;
  [[nodiscard]] Binary examine(const elf::Module& module) const;

  std::uintptr_t allocator_;
  std::vector<Binary> loaded_;
  std::map<const elf::Module*, std::vector<Variable>> variables_;
};

}  // namespace cuguard::reach
