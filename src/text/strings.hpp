// Splitting, joining and matching short strings.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace cuguard {

std::string join(std::span<const std::string> parts, std::string_view separator);
std::vector<std::string_view> split(std::string_view text, std::string_view separator);
void append_utf8(std::string& text, std::uint32_t point);
std::string replace_all(std::string_view text, std::string_view from, std::string_view to);
std::string_view trim(std::string_view text);
std::string_view file_name_of(std::string_view path);
std::string to_kebab_case(std::string_view text);
bool contains(std::string_view text, std::string_view part);
std::optional<std::uint64_t> parse_number(std::string_view text);

// Whether all of `text` fits `pattern`, in which `*` stands for any run of characters.
bool matches_glob(std::string_view pattern, std::string_view text);

}  // namespace cuguard
