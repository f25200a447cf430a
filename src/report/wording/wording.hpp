// Puts findings in words. The checked process has this too, for when it must report by itself.
#pragma once

#include <string>
#include <string_view>

#include "model/finding.hpp"
#include "model/kernel_checks.hpp"

namespace cuguard::wording {

// How to make what may outlive a test. A stack does not show which language the test is in.
inline constexpr std::string_view kWhileKept =
    "while a cuguard::KeepUntilExit lives (in Python, inside 'with cuguard.keep_until_exit():')";

struct Wording {
  std::string message;
  std::string fix;
};

Wording put_in_words(const Finding& finding);

// What stands above one of a finding's stacks, such as "allocated at".
std::string title_of(Kind kind, const Facts& facts, Role role);

// What is true of kernels that ran without checks, such as "no PTX".
std::string_view reason_for(Omission omission);

// That of the variable from which a leak is reachable.
std::string global_name(const Facts& facts);

}  // namespace cuguard::wording
