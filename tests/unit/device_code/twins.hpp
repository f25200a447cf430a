// Makes twins of a few lines of PTX.
#pragma once

#include <fmt/format.h>

#include "device_code/ptx/unit.hpp"
#include "device_code/twin/plan.hpp"

namespace cuguard::twin {

// Of the kernel k in a whole unit.
inline Twin twin_from(const std::string& text, const Wishes& wishes = {}) {
  const ptx::Unit unit(text);
  const ptx::Unit* units = &unit;
  return make_twin({&units, 1}, "k", wishes);
}

// A kernel in which %a and %b are its pointers, %n its count and %i four times its thread.
inline std::string kernel_with(const std::string& body, const std::string& before) {
  return ".version 8.0 .target sm_80 .address_size 64 .shared .align 4 .b8 tile[64];" + before + R"(
      .entry k(.param .u64 a, .param .align 8 .b8 b[16], .param .u64 n) {
      .reg .b64 %a, %b, %n, %i, %x, %y; .reg .b32 %t, %u, %v; .reg .pred %p;
      ld.param.u64 %x, [a]; cvta.to.global.u64 %a, %x; ld.param.u64 %y, [b+8]; cvta.to.global.u64 %b, %y;
      ld.param.u64 %n, [n]; mov.u32 %t, %tid.x; mul.wide.s32 %i, %t, 4; .reg .b64 %r<4>;)" +
         body + "}";
}

inline Twin twin_of(const std::string& body, const std::string& before = "",
                    const Wishes& wishes = {}) {
  return twin_from(kernel_with(body, before), wishes);
}

// For each check, its origins and its members' offsets: "a b+8: 0 4".
inline std::vector<std::string> checks_in(const Twin& twin) {
  std::vector<std::string> checks(twin.plan.checks.size());
  for (const Site& site : twin.plan.sites) {
    const Origin origin =
        site.origin != kNone ? twin.plan.origins[site.origin] : Origin{Origin::kParameter, "?"};
    checks[site.check] +=
        origin.symbol + (origin.offset != 0 ? fmt::format("+{} ", origin.offset) : " ");
  }
  for (std::size_t i = 0; i < checks.size(); ++i) {
    checks[i].back() = ':';
    for (const Member& member : twin.plan.checks[i].members) {
      checks[i] += fmt::format(" {}", member.offset);
    }
  }
  return checks;
}

using Lines = std::vector<std::string>;

inline Lines checks_of(const std::string& body, const std::string& before = "") {
  return checks_in(twin_of(body, before));
}

}  // namespace cuguard::twin
