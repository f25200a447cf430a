#include "device_code/twin/routines.hpp"

#include <fmt/format.h>

#include <cstddef>

#include "device_code/twin/mailbox.hpp"

namespace cuguard::twin {
namespace {

// Host memory has no fast atomics, and millions of threads may come here. A thread writes while its
// offset beats the one that is there: most leave after a look at their cache, and the others settle
// among themselves. Each fence empties that cache; they also make the record outlast a fault, and
// give late writers time to show. A volatile load in a loop would make ptxas doubt that the threads
// of a warp ever meet again, and slow the whole kernel.
std::string keep_best(std::size_t record, std::string_view is_no_better) {
  static_assert(sizeof(Record) == 16 && offsetof(Record, code) == 8);
  const std::size_t at = offsetof(Mailbox, records) + record * sizeof(Record);
  const std::string look = fmt::format(R"(
  ld.global.b32 %a, [%cell + {0} + 8];
  setp.eq.u32 %p, %a, %code;
  ld.global.b64 %seen, [%cell + {0}];
  {1} %p, %offset, %seen, %p;
  @%p bra DONE;)",
                                       at, is_no_better);
  return fmt::format(R"({{{look}
  membar.gl;
AGAIN:{look}
  mov.b64 {{%a, %b}}, %offset;
  st.volatile.global.v4.b32 [%cell + {at}], {{%a, %b, %code, %thread}};
  membar.sys;
  mul.lo.u32 %a, %code, {spreader};
  shr.u32 %a, %a, {shift};
  mad.wide.s32 %seen, %a, -32, %cell;
  st.volatile.global.b32 [%seen + {has_news}], %code;
  membar.sys;
  bra AGAIN;
DONE:
}})",
                     fmt::arg("look", look), fmt::arg("at", at),
                     fmt::arg("spreader", Mailbox::kSpreader),
                     fmt::arg("shift", 32 - Mailbox::kCellBits),
                     fmt::arg("has_news", offsetof(Mailbox, has_news)));
}

}  // namespace

// Its registers come on top of those that a kernel has in use at a check, so it has very few.
std::string recording_routine() {
  return fmt::format(R"(
.func cuguard_record(.reg .b64 %mailbox, .reg .b32 %code, .reg .b64 %offset)
{{
  .reg .b64 %cell, %seen;
  .reg .b32 %thread, %a, %b;
  .reg .pred %p;
  mul.lo.u32 %a, %code, {spreader};
  shr.u32 %a, %a, {shift};
  mad.wide.u32 %cell, %a, 32, %mailbox;
  mov.u32 %thread, %ctaid.z;
  mov.u32 %a, %nctaid.y; mov.u32 %b, %ctaid.y; mad.lo.u32 %thread, %thread, %a, %b;
  mov.u32 %a, %nctaid.x; mov.u32 %b, %ctaid.x; mad.lo.u32 %thread, %thread, %a, %b;
  mov.u32 %a, %ntid.z; mov.u32 %b, %tid.z; mad.lo.u32 %thread, %thread, %a, %b;
  mov.u32 %a, %ntid.y; mov.u32 %b, %tid.y; mad.lo.u32 %thread, %thread, %a, %b;
  mov.u32 %a, %ntid.x; mov.u32 %b, %tid.x; mad.lo.u32 %thread, %thread, %a, %b;
{lowest}
{highest}
  ret;
}}
)",
                     fmt::arg("spreader", Mailbox::kSpreader),
                     fmt::arg("shift", 32 - Mailbox::kCellBits),
                     fmt::arg("lowest", keep_best(0, "setp.ge.and.s64")),
                     fmt::arg("highest", keep_best(1, "setp.le.and.s64")));
}

// The host may be rewriting the blocks. Then the answer may be wrong, but the search ends, and the
// host judges each record again.
std::string search_routine() {
  return fmt::format(R"(
.func (.param .b32 answer) cuguard_is_live(.param .b64 mailbox, .param .b64 address, .param .b64 size)
{{
  .reg .b64 %mailbox, %address, %size, %at, %begin, %end;
  .reg .b32 %low, %high, %middle, %answer;
  .reg .pred %p;
  ld.param.b64 %mailbox, [mailbox];
  ld.param.b64 %address, [address];
  ld.param.b64 %size, [size];
  mov.b32 %answer, 1;
  isspacep.global %p, %address;
  @!%p bra DONE;
  ld.global.nc.b32 %high, [%mailbox + {count}];
  setp.eq.u32 %p, %high, {any_address};
  @%p bra DONE;
  mov.b32 %answer, 0;
  mov.b32 %low, 0;
HALVE:
  setp.ge.u32 %p, %low, %high;
  @%p bra DONE;
  add.u32 %middle, %low, %high;
  shr.u32 %middle, %middle, 1;
  mad.wide.u32 %at, %middle, 16, %mailbox;
  ld.global.nc.v2.b64 {{%begin, %end}}, [%at + {blocks}];
  setp.lt.u64 %p, %address, %begin;
  @%p mov.b32 %high, %middle;
  @%p bra HALVE;
  add.u32 %low, %middle, 1;
  setp.ge.u64 %p, %address, %end;
  @%p bra HALVE;
  sub.u64 %end, %end, %address;
  setp.le.u64 %p, %size, %end;
  selp.b32 %answer, 1, 0, %p;
DONE:
  st.param.b32 [answer], %answer;
  ret;
}}
)",
                     fmt::arg("count", offsetof(Mailbox, block_count)),
                     fmt::arg("any_address", Mailbox::kAnyAddress),
                     fmt::arg("blocks", offsetof(Mailbox, blocks)));
}

std::string filling_loop(std::string_view array, std::string_view size) {
  return fmt::format(R"({{
  .reg .b32 %at, %end, %step, %a, %b;
  .reg .pred %p;
  mov.u32 %at, %tid.z;
  mov.u32 %step, %ntid.z;
  mov.u32 %a, %ntid.y;
  mov.u32 %b, %tid.y;
  mad.lo.u32 %at, %at, %a, %b;
  mul.lo.u32 %step, %step, %a;
  mov.u32 %a, %ntid.x;
  mov.u32 %b, %tid.x;
  mad.lo.u32 %at, %at, %a, %b;
  mul.lo.u32 %step, %step, %a;
  mov.u32 %a, {array};
  mad.lo.u32 %at, %at, 4, %a;
  mov.u32 %end, {size};
  and.b32 %end, %end, -4;
  add.u32 %end, %end, %a;
FILL:
  setp.lt.u32 %p, %at, %end;
  @%p st.shared.b32 [%at], {unwritten};
  mad.lo.u32 %at, %step, 4, %at;
  @%p bra FILL;
}}
)",
                     fmt::arg("array", array), fmt::arg("size", size),
                     fmt::arg("unwritten", kUnwritten));
}

}  // namespace cuguard::twin
