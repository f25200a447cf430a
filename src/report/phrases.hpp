// Wording that the renderers share.
#pragma once

#include "report/model.hpp"
#include "text/printable.hpp"

namespace cuguard::report {

// "model.cu:41", or "libmodel.so+0x1234".
std::string describe_place(const Frame* frame);

// "0-3, 7".
std::string describe_ranks(const std::set<int>& ranks);

struct TitledStack {
  std::string title;       // "allocated at"
  std::string_view field;  // "allocated_at"
  const Stack* stack;
};

// The stacks that a finding has: that inside the kernel, its own, and the others.
std::vector<TitledStack> stacks_of(const Finding& finding);

// "CUDA 12.4", for 12040.
std::string name_of_release(int release);

// The checks that are off for this mask of DriverNeeds, and the driver that has them all.
std::string describe_unmet(std::uint32_t needs);

// The last line of a report, without "cuguard: ".
std::string summarize(const Report& report);

// What else a reader must know: processes that did not exit, binaries without symbols, and so on.
std::vector<std::string> notices_of(const Report& report);

}  // namespace cuguard::report
