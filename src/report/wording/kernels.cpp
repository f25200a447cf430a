// The words for accesses inside kernels.

#include <fmt/format.h>

#include "report/wording/sentences.hpp"
#include "text/quantities.hpp"

namespace cuguard::wording {
namespace {

std::int64_t signed_fact(const Facts& facts, Fact fact) {
  return static_cast<std::int64_t>(facts.number(fact));
}

// "read" and "was read".
std::pair<std::string_view, std::string_view> verbs(const Facts& facts) {
  const auto kind = static_cast<AccessKind>(facts.number(Fact::access));
  if (kind == AccessKind::read) return {"read", "read"};
  if (kind == AccessKind::write) return {"wrote", "written"};
  return {"atomically updated", "updated"};
}

// What the memory is called in the kernel.
std::string holder(const Facts& facts) {
  if (facts.has(Fact::variable)) return variable_name(facts);
  if (facts.text(Fact::space) == "shared") return "dynamic shared memory";
  if (facts.text(Fact::space) == "local") return "the function's local memory";
  if (!facts.has(Fact::parameter)) return "a pointer that the kernel loaded";
  std::string parameter = fmt::format("parameter {}", facts.number(Fact::parameter));
  if (!facts.has(Fact::member_offset)) return parameter;
  return fmt::format("the pointer at byte {} of {}", facts.number(Fact::member_offset), parameter);
}

std::string memory(const Facts& facts) {
  if (facts.has(Fact::resource)) return subject(facts);
  const std::string_view kind = !facts.has(Fact::variable)            ? ""
                                : facts.text(Fact::space) == "shared" ? "the shared array "
                                                                      : "the device variable ";
  return fmt::format("{}{} ({} B)", kind, holder(facts), facts.number(Fact::block_size));
}

// "kernel fill wrote 4 B at offset 400 of device memory (400 B from cudaMalloc)".
std::string deed(const Facts& facts) {
  const std::string start = fmt::format("kernel {} {} {} B", facts.text(Fact::kernel),
                                        verbs(facts).first, facts.number(Fact::size));
  if (facts.has(Fact::access_offset)) {
    return fmt::format("{} at offset {} of {}", start, signed_fact(facts, Fact::access_offset),
                       memory(facts));
  }
  if (facts.has(Fact::address)) {
    return fmt::format("{} at {}", start, format_address(facts.number(Fact::address)));
  }
  return fmt::format(
      "{} of {}", start,
      facts.has(Fact::variable) ? "the shared array " + holder(facts) : "shared memory");
}

std::string room(const Facts& facts) {
  const std::int64_t size = std::max<std::int64_t>(signed_fact(facts, Fact::size), 1);
  const std::int64_t offset = signed_fact(facts, Fact::access_offset);
  const std::int64_t farthest = signed_fact(facts, Fact::farthest_offset);
  const std::int64_t unit = offset % size == 0 && farthest % size == 0 ? size : 1;
  const std::uint64_t count = facts.number(Fact::block_size) / unit;
  const std::string_view noun = unit == size ? "element" : "byte";
  const std::string which =
      offset == farthest && unit == size
          ? fmt::format("{} {} was", noun, offset / unit)
          : fmt::format("{}s {} to {} were", noun, std::min(offset, farthest) / unit,
                        std::max(offset, farthest) / unit + size / unit - 1);
  const bool is_loaded = facts.has(Fact::resource) && !facts.has(Fact::parameter);
  return fmt::format("{} has room for {} {}{}{}, and {} {}",
                     is_loaded ? "the block" : holder(facts), count, noun, count == 1 ? "" : "s",
                     unit == size ? " of this size" : "", which, verbs(facts).second);
}

Wording outside_its_memory(const Finding& finding) {
  const Facts& facts = finding.facts;
  if (facts.has(Fact::is_wild)) {
    return {deed(facts) + ", where there is no memory",
            fmt::format("check that {} was set, and the index that is added to it", holder(facts))};
  }
  if (facts.has(Fact::is_unsure)) {
    return {deed(facts),
            room(facts) +
                "; if another tensor lay there and is meant, pass that as a parameter of its own"};
  }
  if (finding.severity != Severity::error) {
    return {deed(facts) + ", which is in another block",
            room(facts) + "; if that is meant, pass the other block as a parameter of its own"};
  }
  const bool is_dynamic = facts.text(Fact::space) == "shared" && !facts.has(Fact::variable);
  return {deed(facts), room(facts) + (is_dynamic ? "; the launch gives its size in bytes" : "")};
}

}  // namespace

Wording kernel_access(const Finding& finding) {
  const Facts& facts = finding.facts;
  switch (finding.kind) {
    case Kind::misaligned_access:
      return {fmt::format("{}, which is not aligned to {} B", deed(facts),
                          facts.number(Fact::alignment)),
              fmt::format(
                  "keep {} and what is added to it a multiple of {} bytes, or use a narrower type",
                  holder(facts), facts.number(Fact::alignment))};
    case Kind::use_after_free:
      return {
          fmt::format("{} that {} had already released", deed(facts), facts.text(Fact::freed_by)),
          fmt::format("release it only after its last use: {} still points to it", holder(facts))};
    case Kind::host_pointer:
      return {fmt::format("{} through {}: that is pageable host memory, which {}", deed(facts),
                          holder(facts), reach_of_gpu(finding)),
              host_pointer(finding).fix};
    case Kind::null_argument:
      return null_pointer(facts,
                          fmt::format("{} through {}, which is null", deed(facts), holder(facts)));
    case Kind::uninitialized_read:
      return {deed(facts) + ", which nothing had written",
              facts.text(Fact::space) == "shared"
                  ? "write it first, with a __syncthreads before other threads read it"
                  : "set it first, with cudaMemset or a copy: new memory is not zero"};
    default:
      return outside_its_memory(finding);
  }
}

std::string title_in_kernel(const Facts& facts) {
  if (!facts.has(Fact::thread_block)) {
    return facts.use() == Use::kernel_fault ? "in the kernel, by a warp that had ended by then, at"
                                            : "in the kernel, at";
  }
  const Triple thread = Triple::unpack(facts.number(Fact::thread));
  const Triple block = Triple::unpack(facts.number(Fact::thread_block));
  return fmt::format("in the kernel, by {} of block ({},{},{}), at",
                     facts.has(Fact::warp)
                         ? fmt::format("warp {}", facts.number(Fact::warp))
                         : fmt::format("thread ({},{},{})", thread.x, thread.y, thread.z),
                     block.x, block.y, block.z);
}

std::string_view reason_for(Omission omission) {
  switch (omission) {
    case Omission::no_ptx:
    case Omission::skipped_without_ptx:
      return "no PTX";
    case Omission::unreadable:
      return "unreadable PTX";
    case Omission::function_pointers:
      return "function pointers";
    case Omission::foreign_call:
      return "a call of code without PTX";
    case Omission::hidden_variable:
      return "a variable that the driver does not name";
    case Omission::not_compiled:
      return "checks that did not compile or load";
    case Omission::does_not_fit:
      return "checks that did not fit the launch";
    case Omission::gpu_busy:
      return "a launch while the GPU never became idle";
    case Omission::fixed_graph:
      return "a graph that could not be changed";
    case Omission::skipped_unmodelled:
      return "code that is not emulated";
    case Omission::skipped_maths:
    case Omission::none:
      break;
  }
  return "another reason";
}

}  // namespace cuguard::wording
