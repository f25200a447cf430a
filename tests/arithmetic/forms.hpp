// Every arithmetic instruction, with each of its modifiers.
#pragma once

#include <vector>

namespace cuguard::arithmetic {

// How far from the truth PTX lets a result be.
struct Tolerance {
  [[nodiscard]] bool is_exact() const { return relative == 0 && absolute == 0; }
  double relative = 0;
  double absolute = 0;
  double largest_operand = 0;  // If it promises nothing beyond one.
};

struct Family {
  const char* pattern;
  // A letter for the result and one for each operand:
  //   d, s: the first type, the last   w: twice the last   u: 32 bits   n: a small number
  //   p: a predicate   P: two of them   Q: 32 bits and a predicate   m: all lanes
  //   t: a truth table   l: a number below 32   g, h: an address in global or shared memory
  const char* shape;
  Tolerance tolerance = {};
};

const std::vector<Family>& families();

}  // namespace cuguard::arithmetic
