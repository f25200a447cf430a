// PTX, as the parser leaves it. Every view is of the text of its Unit.
#pragma once

#include <algorithm>
#include <boost/container/small_vector.hpp>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

namespace cuguard::ptx {

// Into one of a Function's lists. Scopes are gone: what had one name in two of them has two
// indices.
using Index = std::uint32_t;
inline constexpr Index kNone = ~Index{0};

enum class Space : std::uint8_t { generic, global, constant, shared, local, parameter };

// For ".global", ".shared::cta" and the like.
std::optional<Space> space_named(std::string_view word);

// For ".u32", ".f16x2" and the like. Zero for any other word.
unsigned bits_of(std::string_view type);

// Whether it is a type such as ".u32" or ".b64", of at least that size.
bool is_integer_type(std::string_view type, unsigned least_bits = 8);

struct Variable {
  Space space = Space::global;
  std::string_view name;
  std::string_view type = {};         // From the space on, such as ".param .align 8 .b8".
  std::string_view dimensions = {};   // Such as "[24]".
  std::string_view initializer = {};  // With its "=".
  std::uint64_t size = 0;             // Zero for "[]".
  std::uint64_t alignment = 1;
  bool is_external = false;
  bool is_visible = false;    // To other units.
  Index in_register = kNone;  // For a parameter that is passed in one, and so is in no space.
};

struct Register {
  std::string_view type;
  unsigned bits = 0;  // One for a predicate, and zero for a vector.
};

struct Operand {
  enum Kind : std::uint8_t {
    kRegister,
    kInteger,
    kVariable,  // Of the function.
    kLabel,
    kSymbol,   // A variable or function of the unit.
    kText,     // A special register, a floating-point number, a string or "_".
    kAddress,  // [base + number], or [texture, coordinates].
    kVector,   // {a, b}
    kList,     // (a, b)
    kPair,     // a|b
  };

  Kind kind = kText;
  char sign = 0;  // '!' or '-' before a register.
  Index index = kNone;
  std::int64_t number = 0;     // An integer, or what is added to an address or a name.
  std::string_view text = {};  // A name, or what follows a register, such as ".x".
  std::vector<Operand> parts = {};

  // Calls `visit` with each register in it.
  template <class Visit>
  void for_each_register(Visit&& visit) const {
    if (kind == kRegister) visit(index);
    for (const Operand& part : parts) part.for_each_register(visit);
  }
};

// The elements of a vector, or the one operand.
inline std::span<const Operand> elements_of(const Operand& operand) {
  return operand.kind == Operand::kVector ? operand.parts : std::span(&operand, 1);
}

struct Statement {
  enum Kind : std::uint8_t {
    kInstruction,
    kLabel,
    kDirective,    // Such as .pragma, with operands as an instruction has them.
    kDeclaration,  // Of a variable.
  };

  [[nodiscard]] bool is(std::string_view name) const { return opcode == name; }
  [[nodiscard]] bool has(std::string_view modifier) const {
    return std::ranges::find(modifiers, modifier) != modifiers.end();
  }
  // The first that it names.
  [[nodiscard]] Space space() const;
  // The operand that holds the registers which it sets, if any.
  [[nodiscard]] const Operand* result() const;

  Kind kind = kInstruction;
  Index index = kNone;     // Of the label or the variable.
  Index location = kNone;  // From the last .loc.
  std::optional<Operand> guard = {};
  std::string_view opcode = {};
  boost::container::small_vector<std::string_view, 4> modifiers = {};
  std::vector<Operand> operands = {};
};

struct Location {
  std::uint64_t file = 0;
  std::uint32_t line = 0;
  std::string_view inlined_name = {};  // Its label in .debug_str; empty for the function itself.
  Index inlined_at = kNone;
};

struct Function {
  std::string_view name;
  bool is_kernel = false;
  // The results come first among the variables, and then the parameters.
  Index results = 0;
  Index parameters = 0;
  std::vector<Statement> directives;  // Such as .maxntid.
  std::vector<Variable> variables;
  std::vector<Register> registers;
  std::vector<Location> locations;
  std::vector<Statement> body;
};

inline constexpr std::int64_t kMostThreads = 1024;  // In a block.

// No launch with more succeeds.
std::int64_t most_threads_of(const Function& function);

// By register: the statement that sets it, if no other does and that one has no guard.
using OnlySetters = std::vector<std::optional<std::size_t>>;
OnlySetters only_setters_in(const Function& function);

// By statement: for a branch, the place of its label.
using Targets = std::vector<std::optional<std::size_t>>;
Targets targets_in(const Function& function);

}  // namespace cuguard::ptx
