// The words for calls that failed.

#include <fmt/format.h>

#include <algorithm>

#include "report/wording/sentences.hpp"
#include "text/quantities.hpp"

namespace cuguard::wording {
namespace {

Wording failed_call(const Facts& facts) {
  return {fmt::format("{} failed with {}{}{}", facts.text(Fact::call), facts.text(Fact::error),
                      facts.has(Fact::explanation) ? "; the driver says: " : "",
                      facts.text(Fact::explanation)),
          facts.has(Fact::is_without_gpu)
              ? "run it on a machine with a GPU and its driver, or with --emulate or --simulate"
              : "correct the call, or check its result and handle the failure"};
}

std::string news_of_fault(const Facts& facts) {
  const std::string_view error = facts.text(Fact::error);
  if (facts.use() == Use::kernel_fault) {
    return fmt::format(
        "kernel {} faulted with {}{}{}", facts.text(Fact::kernel), error,
        facts.has(Fact::call) ? fmt::format(", which {} met later", facts.text(Fact::call)) : "",
        facts.has(Fact::other_launches)
            ? fmt::format("; the launch may also have been at {}",
                          counted(facts.number(Fact::other_launches), "other place"))
            : "");
  }
  return fmt::format(
      "the GPU faulted: {}{}{}{}{}",
      facts.has(Fact::call) ? fmt::format("{} met {}", facts.text(Fact::call), error)
                            : fmt::format("{} was pending when the program exited", error),
      facts.has(Fact::explanation) ? ", because " : "", facts.text(Fact::explanation),
      facts.has(Fact::last_kernels) ? "; the last kernels launched, newest first: " : "",
      facts.text(Fact::last_kernels));
}

std::string with_offer_of_dump(const Facts& facts, std::string_view fix) {
  return fmt::format("{}{}",
                     facts.has(Fact::could_be_dumped)
                         ? "run with --explain-faults, which names the kernel and its launch; "
                         : "",
                     fix);
}

std::string device_figures(const Facts& facts) {
  const std::uint64_t available = facts.number(Fact::device_free_bytes);
  const std::uint64_t total = facts.number(Fact::device_total_bytes);
  const std::uint64_t held = facts.number(Fact::device_held_bytes);
  const std::uint64_t used = total - available;
  return fmt::format(
      ": device {} had {} free of {}; this process held {}, and contexts, pools and other "
      "processes {}",
      facts.number(Fact::device), format_bytes(available), format_bytes(total), format_bytes(held),
      format_bytes(used - std::min(used, held)));
}

}  // namespace

Wording fork_use(const Finding& finding) {
  const Facts& facts = finding.facts;
  return {fmt::format("{} was called in a child that was forked after CUDA had started",
                      facts.text(Fact::call)),
          "fork before the first CUDA call, or start the child with exec (in Python, the 'spawn' "
          "start method)"};
}

Wording out_of_memory(const Finding& finding) {
  const Facts& facts = finding.facts;
  if (facts.has(Fact::ending)) {
    return {fmt::format("when this allocation was made to fail, the program was {}",
                        facts.text(Fact::ending)),
            "check the call's result, and handle the failure"};
  }
  if (!facts.has(Fact::size)) return failed_call(facts);
  return {fmt::format("{} could not allocate {} of {}{}", facts.text(Fact::call),
                      format_bytes(facts.number(Fact::size)), facts.text(Fact::resource),
                      facts.has(Fact::device) ? device_figures(facts) + pool_figures(facts) : ""),
          "ask for less or free memory first, and check the call's result"};
}

Wording api_error(const Finding& finding) {
  const Facts& facts = finding.facts;
  if (facts.has(Fact::is_unmodelled)) {
    return {fmt::format("the simulated device does not model {}", facts.text(Fact::call)),
            "check this part of the program on a GPU"};
  }
  if (!facts.has(Fact::is_gpu_fault)) return failed_call(facts);
  if (facts.use() == Use::kernel_fault) {
    return {news_of_fault(facts),
            "look for a failed assertion or a trap there, and at what the launch gives it"};
  }
  return {news_of_fault(facts),
          with_offer_of_dump(facts, "look for a failed assertion or a trap in those kernels")};
}

Wording gpu_fault(const Finding& finding) {
  const Facts& facts = finding.facts;
  if (facts.has(Fact::is_endless)) {
    return {fmt::format("kernel {} was stopped: {}", facts.text(Fact::last_kernels),
                        facts.text(Fact::explanation)),
            "make its loops and barriers end; if it only takes long, raise --emulate-limit; if it "
            "waits for the host or for another stream, check it on a GPU"};
  }
  if (facts.has(Fact::failed_call)) {
    return {
        fmt::format("{}; before that, {}", news_of_fault(facts), earlier_failure(facts)),
        with_offer_of_dump(
            facts,
            "check the result of that allocation: a kernel may have been given its null pointer")};
  }
  if (facts.use() == Use::kernel_fault) {
    return {news_of_fault(facts),
            "check the pointers, sizes and indices that this launch is given"};
  }
  return {
      news_of_fault(facts),
      with_offer_of_dump(
          facts,
          "cuguard saw no bad pointer, so look for an index out of range, a null pointer or a "
          "misaligned one; --kernels all also checks pointers that a kernel loads, if it has PTX")};
}

}  // namespace cuguard::wording
