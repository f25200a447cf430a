// The parameters of a row in functions.inc, and what follows from them.
#pragma once

#include <array>
#include <span>

#include "arch/layout.hpp"
#include "model/objects.hpp"

namespace cuguard::api {

// What a parameter is, as far as passing it on matters.
using Word = std::uint64_t;
using Float = double;
// A library's rows also tell a number of 32 bits, and a pointer to elements of so many bytes.
using Int = Word;
template <std::size_t kElementBytes>
using Data = Word;
template <std::size_t kCount>
using Words = std::array<Word, kCount>;
template <std::size_t kCount>
using Floats = std::array<Float, kCount>;

// A parameter that is the handle of a tracked object, or receives one.
struct HandleParameter {
  const Resource* resource = nullptr;
  std::uint8_t slot = 0;
  bool is_output = false;

  bool operator==(const HandleParameter&) const = default;
};

template <const Resource& kResource>
struct In {
  static constexpr HandleParameter kHandle{&kResource};
  Word value;
};

template <const Resource& kResource>
struct Out {
  static constexpr HandleParameter kHandle{&kResource, 0, true};
  Word* place;
};

struct Signature {
  static constexpr std::uint8_t kNoSlot = UINT8_MAX;

  std::span<const HandleParameter> handles;
  std::uint8_t stack_words = 0;
  std::uint8_t stream_slot = kNoSlot;
  bool has_outputs = false;
};

template <class Type>
struct SignatureOf;

template <class... Parameters>
struct SignatureOf<void(Parameters...)> {
  using Layout = arch::Layout<void(Parameters...)>;

  template <class Parameter>
  static constexpr bool kIsHandle = requires {
    Parameter::kHandle;
  };

  static constexpr auto kHandles = [] {
    std::array<HandleParameter, (0 + ... + std::size_t{kIsHandle<Parameters>})> handles;
    std::size_t index = 0;
    auto next = handles.begin();
    [[maybe_unused]] const auto add = [&]<class Parameter>(Parameter* /*type*/) {
      if constexpr (kIsHandle<Parameter>) {
        *next = Parameter::kHandle;
        next++->slot = Layout::kPlaces.slots[index];
      }
      ++index;
    };
    (add(static_cast<Parameters*>(nullptr)), ...);
    return handles;
  }();

  static constexpr Signature kValue = [] {
    Signature signature{kHandles, Layout::kPlaces.stack_words};
    for (const HandleParameter& handle : kHandles) {
      signature.has_outputs |= handle.is_output;
      if (handle.resource == &resources::k_CUstream && !handle.is_output) {
        signature.stream_slot = handle.slot;
      }
    }
    return signature;
  }();
};

}  // namespace cuguard::api
