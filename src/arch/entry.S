// See entry.hpp.

.macro FUNCTION name
    .globl \name
    .type \name, @function
    .p2align 4
\name:
    .cfi_startproc
.endm

.macro END name
    .cfi_endproc
    .size \name, . - \name
.endm

    .text

FUNCTION cuguard_enter
    movq %r11, %xmm7
    jmp cuguard_dispatch
END cuguard_enter

FUNCTION cuguard_forward
    .globl cuguard_forward_most
cuguard_forward_most:
    mov %rdi, %r11
    mov %rsi, %r10
    mov 0(%r10), %rdi
    mov 8(%r10), %rsi
    mov 16(%r10), %rdx
    mov 24(%r10), %rcx
    mov 32(%r10), %r8
    mov 40(%r10), %r9
    .irp n, 0, 1, 2, 3, 4, 5, 6
    movq 48 + 8 * \n(%r10), %xmm\n
    .endr
    jmp *%r11
END cuguard_forward

FUNCTION cuguard_thunks
    .set index, 0
    .rept 8192
    .p2align 4
    lea cuguard_thunk_bindings + 24 * index(%rip), %r11
    jmp cuguard_enter
    .set index, index + 1
    .endr
END cuguard_thunks

// dlsym resolves RTLD_NEXT and RTLD_DEFAULT by its return address. So whatever answers the call is
// reached by a jump, and sees the program as its caller. See lookups.cpp.
FUNCTION dlsym
    push %rbp
    .cfi_def_cfa_offset 16
    .cfi_offset %rbp, -16
    mov %rsp, %rbp
    .cfi_def_cfa_register %rbp
    push %rdi
    push %rsi
    mov %rsi, %rdi
    mov 8(%rbp), %rsi
    call cuguard_choose_dlsym
    pop %rsi
    pop %rdi
    leave
    .cfi_def_cfa %rsp, 8
    jmp *%rax
END dlsym

// See fault.hpp. An unwinder finds its way back through rbp.
FUNCTION cuguard_call_on_stack
    push %rbp
    .cfi_def_cfa_offset 16
    .cfi_offset %rbp, -16
    mov %rsp, %rbp
    .cfi_def_cfa_register %rbp
    mov %rdx, %rsp
    call *%rsi
    leave
    .cfi_def_cfa %rsp, 8
    ret
END cuguard_call_on_stack

    .hidden cuguard_call_on_stack
    .hidden cuguard_enter, cuguard_forward, cuguard_forward_most, cuguard_thunks
    .section .note.GNU-stack, "", @progbits
