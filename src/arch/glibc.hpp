#pragma once

namespace cuguard::arch {

// The symbol version that every glibc for this processor has its oldest functions under.
inline constexpr const char* kFirstGlibcVersion = "GLIBC_2.2.5";

}  // namespace cuguard::arch
