#include <fmt/format.h>

#include "report/wording/sentences.hpp"
#include "text/quantities.hpp"
#include "text/signature.hpp"

namespace cuguard::wording {
namespace {

std::string format_plain_bytes(std::uint64_t bytes) { return fmt::format("{} B", bytes); }

}  // namespace

std::string subject(const Facts& facts) {
  const std::string_view name = facts.text(Fact::resource);
  const std::string_view article = name.find_first_of("aeiou") == 0 ? "an " : "a ";
  const std::uint64_t size = facts.number(Fact::block_size);
  // Beside an offset, a rounded size would say nothing.
  const auto format = facts.use() == Use::kernel_access ? format_plain_bytes : format_bytes;
  return fmt::format("{}{}{} ({}from {})",
                     facts.has(Fact::handle) || facts.has(Fact::is_tensor) ? article : "", name,
                     facts.has(Fact::label) ? fmt::format(" '{}'", facts.text(Fact::label)) : "",
                     size != 0 ? format(size) + " " : "", facts.text(Fact::allocated_by));
}

// Of a function's static variable, the symbol has the function too.
std::string variable_name(const Facts& facts) {
  const std::string name = demangle(std::string(facts.text(Fact::variable)));
  const std::size_t scope = name.rfind("::");
  return scope != std::string::npos ? name.substr(scope + 2) : name;
}

std::string pool_figures(const Facts& facts) {
  if (!facts.has(Fact::reserved_bytes)) return {};
  return fmt::format("; frameworks' pools had reserved {}, and had {} of that in tensors",
                     format_bytes(facts.number(Fact::reserved_bytes)),
                     format_bytes(facts.number(Fact::tensor_bytes)));
}

std::string_view reach_of_gpu(const Finding& finding) {
  return finding.severity == Severity::note ? "this GPU can reach but many cannot"
                                            : "the GPU cannot reach";
}

std::string earlier_failure(const Facts& facts) {
  return fmt::format("{} had failed with {}", facts.text(Fact::failed_call),
                     facts.text(Fact::failed_with));
}

Wording null_pointer(const Facts& facts, const std::string& message) {
  if (!facts.has(Fact::failed_call)) {
    return {message, "allocate it first, and check that the allocation succeeded"};
  }
  return {fmt::format("{}, probably because {}", message, earlier_failure(facts)),
          "check the result of that allocation, and do not go on with its null pointer"};
}

std::string user(const Facts& facts) {
  const std::string_view call = facts.text(Fact::call);
  const Use use = facts.use();
  switch (use) {
    case Use::destination:
      return fmt::format("{} writes to", call);
    case Use::source:
      return fmt::format("{} reads from", call);
    case Use::kernel_pointer:
    case Use::kernel_word:
      return fmt::format("parameter {} of kernel {} {}", facts.number(Fact::parameter),
                         facts.text(Fact::kernel),
                         use == Use::kernel_pointer ? "points to" : "holds a pointer to");
    case Use::operand:
      return fmt::format("{}'s {} is", call, facts.text(Fact::operand));
    case Use::graph_copy:
      return "a copy or memset uses";
    case Use::cpu_read:
    case Use::cpu_write:
      return fmt::format("the CPU {} offset {} of", use == Use::cpu_write ? "wrote to" : "read",
                         facts.number(Fact::offset));
    default:
      return fmt::format("{} was given", call);
  }
}

}  // namespace cuguard::wording
