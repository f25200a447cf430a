// Assembly text that defines exported functions. The arguments are string literals.
#pragma once

// clang-format off
#define CUGUARD_FUNCTION_TEXT(linkage, symbol, code)                                  \
  ".pushsection .text\n" linkage " " symbol "\n.type " symbol ", @function\n" symbol ":\n" \
  ".cfi_startproc\n" code "\n.cfi_endproc\n.size " symbol ", . - " symbol "\n.popsection\n"

// `symbol` enters cuguard with the address `binding`; see entry.hpp.
#define CUGUARD_ENTRY_TEXT(symbol, binding) \
  CUGUARD_FUNCTION_TEXT(".globl", symbol, "lea " binding "(%rip), %r11\njmp cuguard_enter")

// Unless another file defines it, `symbol` is the function `target`; or the one that `pointer` has.
#define CUGUARD_ALIAS_TEXT(symbol, target) \
  CUGUARD_FUNCTION_TEXT(".weak", symbol, "jmp " target "@PLT")
#define CUGUARD_INDIRECT_ALIAS_TEXT(symbol, pointer) \
  CUGUARD_FUNCTION_TEXT(".weak", symbol, "jmp *" pointer "(%rip)")
// clang-format on
