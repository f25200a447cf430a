// The words for what went wrong in using something.

#include <fmt/format.h>

#include <algorithm>

#include "report/wording/sentences.hpp"
#include "text/quantities.hpp"

namespace cuguard::wording {
namespace {

std::string_view side(const Facts& facts) {
  return facts.use() == Use::destination ? "destination" : "source";
}

std::string at_offset(const Facts& facts) {
  return facts.number(Fact::offset) != 0 ? fmt::format(" at offset {}", facts.number(Fact::offset))
                                         : "";
}

Wording copy_past_the_end(const Facts& facts) {
  const std::uint64_t size = facts.number(Fact::size);
  const std::uint64_t needed = size + std::min(facts.number(Fact::offset), UINT64_MAX - size);
  return {fmt::format("{} {} {}{}, which is {} past the end of {}", facts.text(Fact::call),
                      facts.use() == Use::destination ? "writes" : "reads",
                      format_exact_bytes(size), at_offset(facts),
                      format_bytes(needed - facts.number(Fact::block_size)), subject(facts)),
          fmt::format("allocate at least {} bytes, or {} less (sizes are in bytes)", needed,
                      facts.has(Fact::is_memset) ? "set" : "copy")};
}

Wording range_past_the_end(const Facts& facts) {
  return {fmt::format("{} {}{} of {}", user(facts), format_exact_bytes(facts.number(Fact::size)),
                      at_offset(facts), subject(facts)),
          "give a range that ends inside the block (sizes are in bytes)"};
}

Wording copy_past_a_variable(const Facts& facts) {
  return {fmt::format("{} copies {}{}, but the device variable has only {}", facts.text(Fact::call),
                      format_exact_bytes(facts.number(Fact::size)), at_offset(facts),
                      format_exact_bytes(facts.number(Fact::block_size))),
          "make the variable larger, or copy less (sizes are in bytes)"};
}

Wording operand_too_small(const Facts& facts) {
  const std::string_view name = facts.text(Fact::operand);
  const std::string_view call = facts.text(Fact::call);
  const std::string_view shape = facts.text(Fact::shape);
  std::string need = fmt::format("{} was told that {} has", call, name);
  std::string_view remedy = "pass its true size";
  if (facts.has(Fact::layout)) {
    need = fmt::format("{}'s {} has {} elements with {} and needs", call, name, shape,
                       facts.text(Fact::layout));
    remedy = "correct its sizes and steps (matrices are stored by columns)";
  } else if (!shape.empty()) {
    need = fmt::format("{}'s {} is described as {} and needs", call, name, shape);
    remedy = "correct its descriptor";
  }
  const std::string offset = at_offset(facts);
  return {fmt::format("{} {}, but it is{}{} {}", need, format_exact_bytes(facts.number(Fact::size)),
                      offset, offset.empty() ? "" : " of", subject(facts)),
          fmt::format("allocate {} bytes for {}, or {}", facts.number(Fact::size), name, remedy)};
}

}  // namespace

Wording use_after_free(const Finding& finding) {
  const Facts& facts = finding.facts;
  const std::string_view release = facts.text(Fact::freed_by);
  if (facts.use() == Use::graph_code) {
    return {fmt::format("{} had unloaded the code of {}{}", release,
                        facts.has(Fact::kernel) ? "kernel " : "a kernel", facts.text(Fact::kernel)),
            "unload it only after the graph's last launch"};
  }
  if (facts.use() == Use::destruction) {
    return {
        fmt::format("{} {} whose context {} had destroyed", user(facts), subject(facts), release),
        fmt::format("call {} before {}", facts.text(Fact::call), release)};
  }
  return {fmt::format("{} {} that {} had already released", user(facts), subject(facts), release),
          facts.has(Fact::is_lost)
              ? fmt::format("finish with it before {}, or create it again afterwards", release)
              : "release it only after its last use"};
}

Wording host_pointer(const Finding& finding) {
  const Facts& facts = finding.facts;
  return {fmt::format("{} pageable host memory ({}), which {}", user(facts),
                      format_address(facts.number(Fact::address)), reach_of_gpu(finding)),
          "pass device memory (cudaMalloc, then cudaMemcpy), or memory from cudaMallocManaged or "
          "cudaHostAlloc"};
}

Wording device_pointer_on_host(const Finding& finding) {
  const Facts& facts = finding.facts;
  return {fmt::format("{} {}", user(facts), subject(facts)),
          "copy the data with cudaMemcpy, or allocate it with cudaMallocManaged"};
}

Wording null_argument(const Finding& finding) {
  const Facts& facts = finding.facts;
  const std::string_view call = facts.text(Fact::call);
  switch (facts.use()) {
    case Use::result:
      return {fmt::format("{} was given {} as the place for its result", call,
                          facts.number(Fact::address) != 0 ? "a device pointer" : "null"),
              fmt::format("pass the address of the pointer: {}(&pointer, ...)", call)};
    case Use::descriptor:
      return {fmt::format("{} was given a null descriptor for {}", call, facts.text(Fact::operand)),
              "create and set the descriptor first"};
    case Use::operand:
      return null_pointer(facts, user(facts) + " null");
    default:
      return null_pointer(facts, fmt::format("{} was given a null {}", call, side(facts)));
  }
}

Wording copy_direction(const Finding& finding) {
  const Facts& facts = finding.facts;
  const bool is_called_host = facts.has(Fact::is_called_host);
  const std::string_view untracked = is_called_host ? "device memory" : "pageable host memory";
  return {fmt::format("{} treats its {} as {} memory, but it is {}", facts.text(Fact::call),
                      side(facts), is_called_host ? "host" : "device",
                      facts.has(Fact::resource) ? subject(facts) : std::string(untracked)),
          fmt::format("use {}; or swap the pointers, if the destination is not the first",
                      facts.has(Fact::direction)
                          ? facts.text(Fact::direction)
                          : "the copy function for the memory that it is given, or cuMemcpy")};
}

Wording copy_overlap(const Finding& finding) {
  const Facts& facts = finding.facts;
  return {fmt::format("the source and the destination of {} overlap{}", facts.text(Fact::call),
                      facts.has(Fact::resource) ? " in " + subject(facts) : ""),
          "copy through a temporary buffer: the result of an overlapping copy is undefined"};
}

Wording out_of_bounds(const Finding& finding) {
  const Facts& facts = finding.facts;
  if (facts.use() == Use::operand) return operand_too_small(facts);
  if (facts.use() == Use::range) return range_past_the_end(facts);
  return facts.use() == Use::variable ? copy_past_a_variable(facts) : copy_past_the_end(facts);
}

Wording buffer_overrun(const Finding& finding) {
  const Facts& facts = finding.facts;
  return {fmt::format("{} wrote {} {} past the end of {}",
                      facts.has(Fact::is_shared) ? "a kernel or the CPU" : "a kernel",
                      facts.has(Fact::is_unbounded) ? "at least" : "up to",
                      format_bytes(facts.number(Fact::size)), subject(facts)),
          "check the index against the element count in each kernel that writes this block, and "
          "that its size was given in bytes"};
}

Wording unset_descriptor(const Finding& finding) {
  const Facts& facts = finding.facts;
  return {
      fmt::format("{} was given {}{}{} that was never set", facts.text(Fact::call), subject(facts),
                  facts.has(Fact::operand) ? " for " : "", facts.text(Fact::operand)),
      "describe it with its cudnnSet...Descriptor function before this call"};
}

Wording uninitialized_download(const Finding& finding) {
  const Facts& facts = finding.facts;
  return {
      fmt::format("{} downloads {}{} of {}, none of which was ever written", facts.text(Fact::call),
                  format_exact_bytes(facts.number(Fact::size)), at_offset(facts), subject(facts)),
      "check that the kernel or the copy that should fill it has run, and was given this block"};
}

Wording handle_race(const Finding& finding) {
  const Facts& facts = finding.facts;
  return {fmt::format("{} entered {} while another thread was inside it", facts.text(Fact::call),
                      subject(facts)),
          "give each thread a handle of its own, or lock around its use"};
}

}  // namespace cuguard::wording
