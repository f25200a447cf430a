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

.macro OPEN_FRAME
    push %rbp
    .cfi_def_cfa_offset 16
    .cfi_offset %rbp, -16
    mov %rsp, %rbp
    .cfi_def_cfa_register %rbp
.endm

.macro CLOSE_FRAME
    leave
    .cfi_def_cfa %rsp, 8
.endm

    .text

FUNCTION cuguard_enter
    OPEN_FRAME
    sub $128, %rsp
    mov %rdi, 0(%rsp)
    mov %rsi, 8(%rsp)
    mov %rdx, 16(%rsp)
    mov %rcx, 24(%rsp)
    mov %r8, 32(%rsp)
    mov %r9, 40(%rsp)
    .irp n, 0, 1, 2, 3, 4, 5, 6, 7
    movq %xmm\n, 48 + 8 * \n(%rsp)
    .endr
    lea 16(%rbp), %rax
    mov %rax, 112(%rsp)
    mov %r11, %rdi
    mov %rsp, %rsi
    call cuguard_dispatch
    CLOSE_FRAME
    ret
END cuguard_enter

FUNCTION cuguard_forward
    OPEN_FRAME
    mov %rdi, %r11
    mov %rsi, %r10
    mov 112(%r10), %rsi
    test $1, %dl                    // Keep the stack aligned to 16 bytes.
    jz 2f
    push %rax
    jmp 2f
1:  push (%rsi, %rdx, 8)
2:  dec %rdx
    jns 1b
    mov 0(%r10), %rdi
    mov 8(%r10), %rsi
    mov 16(%r10), %rdx
    mov 24(%r10), %rcx
    mov 32(%r10), %r8
    mov 40(%r10), %r9
    .irp n, 0, 1, 2, 3, 4, 5, 6, 7
    movq 48 + 8 * \n(%r10), %xmm\n
    .endr
    call *%r11
    CLOSE_FRAME
    ret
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
    OPEN_FRAME
    push %rdi
    push %rsi
    mov %rsi, %rdi
    mov 8(%rbp), %rsi
    call cuguard_choose_dlsym
    pop %rsi
    pop %rdi
    CLOSE_FRAME
    jmp *%rax
END dlsym

    .hidden cuguard_enter, cuguard_forward, cuguard_thunks
    .section .note.GNU-stack, "", @progbits
