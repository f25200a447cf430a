// Where the System V x86-64 calling convention puts each parameter of a function type.
#pragma once

#include <array>
#include <cstddef>
#include <tuple>
#include <type_traits>

#include "arch/entry.hpp"

namespace cuguard::arch {

// An array of two doubles travels as a complex number does.
template <class T>
concept IsFloating =
    std::is_floating_point_v<T> || std::is_floating_point_v<typename T::value_type>;

template <class Type>
struct Layout;

template <class Result, class... Parameters>
struct Layout<Result(Parameters...)> {
  static constexpr std::size_t kCount = sizeof...(Parameters);

  template <std::size_t kIndex>
  using Parameter = std::tuple_element_t<kIndex, std::tuple<Parameters...>>;

  struct Places {
    std::array<std::size_t, kCount> slots{};  // Meaningless for a floating-point parameter.
    std::size_t stack_words = 0;
  };

  static constexpr Places kPlaces = [] {
    constexpr std::array<std::size_t, kCount> kWords{
        (IsFloating<Parameters> ? 0 : (sizeof(Parameters) + 7) / 8)...};
    Places places;
    std::size_t registers = 0;
    for (std::size_t i = 0; i < kCount; ++i) {
      const bool in_registers = kWords[i] <= 2 && registers + kWords[i] <= kRegisterWords;
      std::size_t& used = in_registers ? registers : places.stack_words;
      places.slots[i] = used + (in_registers ? 0 : kRegisterWords);
      used += kWords[i];
    }
    return places;
  }();

  static_assert(kPlaces.stack_words <= kMostStackWords &&
                (0 + ... + (IsFloating<Parameters> ? (sizeof(Parameters) + 7) / 8 : 0)) <=
                    kFloatRegisters);
};

}  // namespace cuguard::arch
