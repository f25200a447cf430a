#include "device_code/twin/accesses.hpp"

#include <array>
#include <bit>

#include "text/strings.hpp"

namespace cuguard::twin {
namespace {

using ptx::Operand;
using ptx::Space;
using ptx::Statement;

struct Element {
  unsigned bits = 0;
  unsigned lanes = 1;
  bool is_float = false;
};

Element element_of(const Statement& statement) {
  Element element;
  for (const std::string_view modifier : statement.modifiers) {
    if (modifier == ".v2" || modifier == ".v4" || modifier == ".v8") {
      element.lanes = modifier.back() - '0';
    } else if (const unsigned bits = ptx::bits_of(modifier)) {
      element.bits = bits;
      element.is_float = contains(modifier, "f");
    }
  }
  return element;
}

// Null unless the operand is one plain address.
const Operand* address_at(const Statement& statement, std::size_t index) {
  if (index >= statement.operands.size()) return nullptr;
  const Operand& operand = statement.operands[index];
  return operand.kind == Operand::kAddress && operand.parts.size() == 1 ? &operand : nullptr;
}

Access whole(const Operand* address, Space space, AccessKind kind, std::uint64_t size) {
  return {.address = address,
          .space = space == Space::constant ? Space::global : space,
          .kind = kind,
          .size = size,
          .alignment = size,
          .reads_contents = kind != AccessKind::write && space != Space::constant};
}

// What the instruction moves is the type that it names.
template <AccessKind kKind, std::size_t kOperand>
Accesses typed(const ptx::Function& /*function*/, const Statement& statement) {
  const Element element = element_of(statement);
  if (statement.has(".bulk") || statement.has(".async")) return {};
  Access access = whole(address_at(statement, kOperand), statement.space(), kKind,
                        element.bits * element.lanes / 8);
  access.is_float = element.is_float;
  access.reads_contents = access.reads_contents && !statement.has(".exch");
  return {access};
}

// The first `unit` bytes of what `length` counts, and the last.
void add_ends(Accesses& accesses, Access access, const Operand& length, std::uint64_t unit) {
  if (length.kind == Operand::kInteger) {
    access.size = length.number;
    accesses.push_back(access);
    return;
  }
  access.size = unit;
  access.length = &length;
  accesses.push_back(access);
  access.alignment = access.scale = 1;
  access.step = &length;
  access.shift = -static_cast<std::int64_t>(unit);
  accesses.push_back(access);
}

Accesses bulk_copy(const Statement& statement) {
  constexpr std::uint64_t kUnit = 16;
  Accesses accesses;
  if (statement.has(".cp_mask")) return accesses;
  std::size_t side = 0;
  for (const std::string_view modifier : statement.modifiers) {
    const std::optional<Space> space = ptx::space_named(modifier);
    if (!space) continue;
    const AccessKind kind = side == 0 ? AccessKind::write : AccessKind::read;
    const Operand* address = address_at(statement, side++);
    if (modifier == ".shared::cluster") continue;
    add_ends(accesses, whole(address, *space, kind, kUnit), statement.operands[2], kUnit);
  }
  return accesses;
}

Accesses copy(const ptx::Function& function, const Statement& statement) {
  const auto& operands = statement.operands;
  if (operands.size() < 3 || statement.has(".tensor") || statement.has(".prefetch")) return {};
  if (statement.has(".bulk")) return bulk_copy(statement);
  if (operands[2].kind != Operand::kInteger) return {};

  const std::uint64_t size = operands[2].number;
  Accesses accesses{whole(address_at(statement, 0), Space::shared, AccessKind::write, size)};
  Access source = whole(address_at(statement, 1), Space::global, AccessKind::read, size);
  const bool has_fourth = operands.size() > (statement.has(".L2::cache_hint") ? 4 : 3);
  if (has_fourth && operands[3].kind == Operand::kRegister &&
      function.registers[operands[3].index].bits == 1) {
    source.ignored = &operands[3];
  }
  add_ends(accesses, source, operands[has_fourth && source.ignored == nullptr ? 3 : 2], 1);
  return accesses;
}

// Each of the first lanes gives the address of one row.
template <AccessKind kKind, std::size_t kOperand>
Accesses rows(const ptx::Function& /*function*/, const Statement& statement) {
  if (!statement.has(".m8n8")) return {};
  Access access = whole(address_at(statement, kOperand), statement.space(), kKind, 16);
  access.lanes = statement.has(".x1") ? 8 : statement.has(".x2") ? 16 : 0;
  return {access};
}

// From a modifier such as .m16n16k8.
std::uint64_t extent_of(const Statement& statement, char dimension) {
  for (const std::string_view modifier : statement.modifiers) {
    const std::size_t at = modifier.find(dimension);
    if (!modifier.starts_with(".m") || at == std::string_view::npos) continue;
    const std::string_view rest = modifier.substr(at + 1);
    return parse_number(rest.substr(0, rest.find_first_of("nk"))).value_or(0);
  }
  return 0;
}

// Its first line, and its last.
Accesses fragment(const ptx::Function& /*function*/, const Statement& statement) {
  const bool is_load = statement.has(".load");
  const unsigned bits = element_of(statement).bits;
  if ((!is_load && !statement.has(".store")) || bits < 8) return {};
  std::uint64_t lines = extent_of(statement, statement.has(".b") ? 'k' : 'm');
  std::uint64_t length = extent_of(statement, statement.has(".a") ? 'k' : 'n');
  if (statement.has(".col")) std::swap(lines, length);
  constexpr std::uint64_t kMostLines = 256;
  if (lines == 0 || lines > kMostLines || length > kMostLines) return {};

  Access first = whole(address_at(statement, is_load ? 1 : 0), statement.space(),
                       is_load ? AccessKind::read : AccessKind::write, length * bits / 8);
  first.alignment = 1;
  Access last = first;
  const std::uint64_t scale = (lines - 1) * bits / 8;
  if (statement.operands.size() > 2) {
    last.step = &statement.operands[2];
    last.scale = scale;
  } else {
    last.shift = static_cast<std::int64_t>(scale * length);
  }
  return {first, last};
}

struct Rule {
  std::string_view opcode;
  Accesses (*read)(const ptx::Function&, const Statement&);
};

// clang-format off
constexpr auto kRules = std::to_array<Rule>({
    {"ld",       typed<AccessKind::read, 1>},
    {"ldu",      typed<AccessKind::read, 1>},
    {"st",       typed<AccessKind::write, 0>},
    {"atom",     typed<AccessKind::atomic, 1>},
    {"red",      typed<AccessKind::atomic, 0>},
    {"cp",       copy},
    {"ldmatrix", rows<AccessKind::read, 1>},
    {"stmatrix", rows<AccessKind::write, 0>},
    {"wmma",     fragment},
});
// clang-format on

}  // namespace

Accesses accesses_of(const ptx::Function& function, const Statement& statement) {
  const auto* rule = std::ranges::find(kRules, statement.opcode, &Rule::opcode);
  // Another block's shared memory has addresses of its own.
  const bool is_remote = !statement.is("cp") && statement.has(".shared::cluster");
  if (rule == kRules.end() || is_remote || statement.space() == Space::parameter) return {};
  Accesses accesses = rule->read(function, statement);
  constexpr std::uint64_t kLargest = 1 << 24;
  std::erase_if(accesses, [](const Access& access) {
    return access.address == nullptr || access.size == 0 || access.size > kLargest ||
           !std::has_single_bit(access.alignment);
  });
  return accesses;
}

bool is_flag(const ptx::Statement& statement) {
  constexpr std::array kWords{".volatile", ".relaxed", ".acquire", ".release",
                              ".mmio",     ".cv",      ".wt",      ".reduce"};
  return statement.is("atom") || statement.is("red") ||
         std::ranges::any_of(kWords, [&](std::string_view word) { return statement.has(word); });
}

bool is_plain_load(const ptx::Statement& statement) {
  return statement.is("ld") && !is_flag(statement);
}

}  // namespace cuguard::twin
