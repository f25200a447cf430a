#include "kernels.hpp"

#include <fmt/format.h>

#include <cmath>
#include <random>

#include "sim/emulate/table.hpp"
#include "text/strings.hpp"

namespace cuguard::arithmetic {
namespace {

using emulate::Bits;
using emulate::low_bits;
using emulate::Type;

// No register has 8 bits.
unsigned register_bits(const Type& type) {
  return type.bits == 1 ? 1 : std::max(type.bits * type.count, 16);
}

std::string kernel_for(const Family& family, const std::string& form, std::size_t index) {
  const std::string_view shape = family.shape;
  const unsigned result_bits = register_bits(type_for(shape[0], form));
  std::string operands =
      fmt::format("r{}{}", result_bits, shape[0] == 'P' || shape[0] == 'Q' ? "|q" : "");
  std::string before;
  std::string after = "selp.b64 extra, 1, 0, q;";
  for (std::size_t i = 1; i < shape.size(); ++i) {
    const unsigned bits = register_bits(type_for(shape[i], form));
    if (shape[i] == 'g' || shape[i] == 'h') {
      const auto* place = shape[i] == 'g' ? "global" : "shared";
      before = fmt::format("st.volatile.{0}.b64 [{0}], 0; st.volatile.{0}.b{1} [{0}], a{1};", place,
                           bits);
      after = fmt::format("ld.volatile.{0}.b64 extra, [{0}];", place);
      operands += fmt::format(", [{}]", place);
    } else {
      operands += shape[i] == 'm'   ? ", -1"
                  : shape[i] == 't' ? ", 0x6a"
                                    : fmt::format(", {}{}", static_cast<char>('a' + i - 1), bits);
    }
  }
  if (form.find("c.") <= 3 &&
      (form.starts_with("add") || form.starts_with("sub") || form.starts_with("mad"))) {
    before = "add.cc.u32 d32, d32, 0x80000000;";
  }
  if (form.find(".cc") != std::string::npos) after = "addc.u64 extra, 0, 0;";

  // The 32 bits get a load of their own: from a part of a wider register, the ptxas of CUDA 13.0
  // gives atom.shared.add.f16x2 the wrong upper half.
  std::string loads;
  for (const char name : {'a', 'b', 'c', 'd'}) {
    loads += fmt::format(
        ".reg .pred {0}1; .reg .b16 {0}16; .reg .b32 {0}32; .reg .b64 {0}64;"
        "ld.global.b64 {0}64, [in + {1}]; ld.volatile.global.b32 {0}32, [in + {1}];"
        "cvt.u16.u64 {0}16, {0}64; setp.ne.b16 {0}1, {0}16, 0;\n",
        name, 8 * (name - 'a'));
  }
  return fmt::format(R"(.entry k{}(.param .b64 operands, .param .b64 results) {{
  .reg .pred r1, q; .reg .b16 r16; .reg .b32 r32, t, n, shared; .reg .b64 r64, extra, in, global;
  .shared .b64 cells[{}];
  mov.u32 t, %tid.x; mov.u32 shared, cells; mad.lo.u32 shared, t, 8, shared;
  mov.u32 n, %ctaid.x; mad.lo.u32 t, n, {}, t; mov.pred q, 0;
  ld.param.b64 in, [operands]; mad.wide.u32 in, t, 32, in;
  ld.param.b64 global, [results]; mad.wide.u32 global, t, 16, global;
  {} {} {} {}; {} {}
  st.global.v2.b64 [global], {{r64, extra}};
}}
)",
                     index, kBlockSize, kBlockSize, loads, before, form, operands, after,
                     result_bits == 1 ? "selp.b64 r64, 1, 0, r1;"
                                      : fmt::format("cvt.u64.u{0} r64, r{0};", result_bits));
}

std::vector<Bits> edges_of(const Type& type) {
  const Bits sign = type.sign_bit();
  if (!type.is_real()) {
    std::vector<Bits> edges{0, 1, 2, 3, sign - 1, sign, sign + 1, ~Bits{1}, ~Bits{0}};
    for (const int bits : {7, 8, 15, 16, 23, 24, 31, 32, 53}) {
      edges.insert(edges.end(), {low_bits(bits), low_bits(bits) + 2, ~low_bits(bits)});
    }
    return edges;
  }
  const Bits least_normal = Bits{1} << type.fraction_bits;
  const Bits infinity = sign - least_normal;
  const Bits one = infinity / 2 & infinity;
  std::vector<Bits> edges{0,
                          1,
                          least_normal - 1,
                          least_normal,
                          one - 1,
                          one,
                          one + 1,
                          infinity - 1,
                          infinity,
                          infinity + 1,
                          infinity + least_normal / 2,
                          sign - 1};
  for (const double real : {0.5, 1.5, 2.5, 255.5, 32767.5, 65520.0, 0x1p31, 0x1p32, 0x1p63, 0x1p64,
                            0x1.ffcp-15, 0x1.fffffep-127, 0x1.ffffffp-127}) {
    edges.push_back(bits_of(real, type, emulate::Rounding::zero));
  }
  for (std::size_t i = 0, count = edges.size(); i < count; ++i) edges.push_back(edges[i] | sign);
  return edges;
}

// Any bits at all, or a number of a size that others are near, perhaps with few digits.
Bits random_value(const Type& type, std::mt19937_64& random) {
  Bits bits = random();
  const Bits kind = random() % 4;
  if (kind == 0) return bits;
  if (!type.is_real()) return static_cast<std::int64_t>(bits) >> random() % 64;
  const double real =
      std::ldexp(static_cast<double>(static_cast<std::int64_t>(bits)),
                 static_cast<int>(random() % (kind == 1 ? 64 : 8)) - (kind == 1 ? 95 : 65));
  bits = bits_of(real, type, emulate::Rounding::zero);
  return kind == 3 ? bits & ~low_bits(random() % type.fraction_bits) : bits;
}

}  // namespace

Type type_for(char letter, const std::string& form) {
  if (letter == 'p' || letter == 'P') return {1};
  if (std::string_view("dswgh").find(letter) == std::string_view::npos) return {32};
  std::vector<Type> types;
  for (const std::string_view word : split(form, ".")) {
    if (const auto type = emulate::type_named("." + std::string(word))) types.push_back(*type);
  }
  Type type = letter == 'd' ? types.front() : types.back();
  if (letter == 'w') type.bits *= 2;
  return type;
}

std::string module_for(const Family& family) {
  std::string text = ".version 8.1\n.target sm_90\n.address_size 64\n";
  std::size_t index = 0;
  for (const std::string& form : emulate::expand(family.pattern)) {
    text += kernel_for(family, form, index++);
  }
  return text;
}

// The first threads have every pair of edge values as their first two operands.
std::vector<Operands> operands_for(const Family& family, const std::string& form) {
  std::mt19937_64 random(1);
  std::vector<Operands> all(kThreads);
  const std::string_view letters = std::string_view(family.shape).substr(1);
  for (std::size_t i = 0; i < std::min<std::size_t>(letters.size(), 4); ++i) {
    const Type type = type_for(letters[i], form);
    const std::vector<Bits> edges = edges_of(type);
    for (std::size_t thread = 0; thread < kThreads; ++thread) {
      const std::size_t turn = i == 0 ? thread / edges.size() : i == 1 ? thread : random();
      const bool is_edge = thread < edges.size() * edges.size();
      Bits value = type.part(is_edge ? edges[turn % edges.size()] : random_value(type, random), 0);
      if (type.count == 2) value |= type.part(random_value(type, random), 0) << type.bits;
      if (letters[i] == 'n') value = random() % (thread % 8 == 0 ? 256 : 66);
      all[thread][i] = letters[i] == 'l' ? random() % 32 : value;
    }
  }
  return all;
}

}  // namespace cuguard::arithmetic
