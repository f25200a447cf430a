// One text of PTX. It may hold thousands of functions, so each is parsed only when it is asked for.
#pragma once

#include <map>
#include <string>

#include "device_code/ptx/syntax.hpp"

namespace cuguard::ptx {

class Lexer;

inline constexpr std::size_t kLargestUnit = std::size_t{256} << 20;
inline constexpr std::size_t kMostStatements = 1'000'000;  // In one function.

using Version = std::pair<std::uint64_t, std::uint64_t>;  // Major and minor.

// Immutable, and so safe for any number of threads.
class Unit {
 public:
  struct Entry {
    std::string_view text;  // From .entry or .func on.
    bool is_defined = false;
    bool is_kernel = false;
    bool is_visible = false;
    bool is_weak = false;
  };

  // Throws Error.
  explicit Unit(std::string text);
  Unit(const Unit&) = delete;
  Unit& operator=(const Unit&) = delete;

  [[nodiscard]] Version version() const { return version_; }
  [[nodiscard]] std::string_view target() const { return target_; }  // Such as "sm_90a".
  [[nodiscard]] bool is_for_debugging() const { return is_for_debugging_; }
  [[nodiscard]] const std::map<std::string_view, Entry>& functions() const { return functions_; }
  [[nodiscard]] const std::map<std::string_view, Variable>& variables() const { return variables_; }

  // `entry` must be defined. Throws Error.
  [[nodiscard]] Function parse(const Entry& entry) const;
  [[nodiscard]] Function parse_head(const Entry& entry) const;

  // For a Location. Empty if there is no such thing.
  [[nodiscard]] std::string_view file(std::uint64_t number) const;
  [[nodiscard]] std::string debug_string(std::string_view label) const;

 private:
  void read_directive(Lexer& lexer);
  void read_definition(Lexer& lexer);
  void read_section(Lexer& lexer);

  const std::string text_;
  Version version_;
  std::string_view target_;
  bool is_for_debugging_ = false;
  std::map<std::string_view, Entry> functions_;
  std::map<std::string_view, Variable> variables_;
  std::map<std::uint64_t, std::string_view> files_;
  std::map<std::string_view, std::string_view> strings_;  // What follows each label.
};

}  // namespace cuguard::ptx
