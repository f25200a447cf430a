// Copies and memsets: their pointers, direction, bounds and overlap.
#pragma once

#include "checks/call.hpp"
#include "checks/copies/rules.hpp"

namespace cuguard::checks {

struct Copies {
  static void before(Call& call, const events::Copy& copy) {
    if (call.is_vendors()) return;
    for (const Transfer& transfer : copy.transfers) {
      std::optional<Verdict> verdict =
          check_transfer(transfer, call.outermost().layer, call.state());
      if (!verdict) continue;
      if (verdict->needs_failure) {
        call.doubt = std::move(verdict->finding);
      } else {
        call.report(std::move(verdict->finding));
      }
      if (verdict->must_refuse) call.answer(status::invalid_value);
      return;
    }
  }

  static void after(Call& call, const events::Copy& /*copy*/) {
    if (call.doubt && call.status() == status::invalid_value) call.report(*call.doubt);
  }

  static void on(Call& call, const events::RejectedVariableCopy& copy) {
    if (call.is_explained() || copy.size == 0) return;
    const std::optional<std::uint64_t> size = copy.variable_size();
    if (!size || (copy.offset <= *size && copy.size <= *size - copy.offset)) return;
    Finding finding(Kind::out_of_bounds);
    finding.bytes = *size;
    call.report(finding.with(Use::variable)
                    .with(Fact::offset, copy.offset)
                    .with(Fact::size, copy.size)
                    .with(Fact::block_size, *size));
  }
};

}  // namespace cuguard::checks
