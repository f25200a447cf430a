#pragma once

namespace cuguard::arch {

// The symbol version that every glibc for this processor has its oldest functions under.
inline constexpr const char* kFirstGlibcVersion = "GLIBC_2.2.5";

// A system call that is newer than the oldest headers that cuguard is built with.
inline constexpr long kPidfdOpen = 434;

}  // namespace cuguard::arch
