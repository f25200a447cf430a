// fmt's own code, compiled once. Systems ship it only as a shared library, which cuguard must not
// load into a program, and its header-only form costs seconds for each file.

#include <fmt/format-inl.h>

template auto fmt::detail::thousands_sep_impl<char>(locale_ref) -> thousands_sep_result<char>;
template auto fmt::detail::decimal_point_impl<char>(locale_ref) -> char;
