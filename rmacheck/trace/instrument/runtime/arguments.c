/* Notes the pointers that a call hands to a function that is not instrumented. assembler.py calls it just before. */
#include "runtime.h"

#ifdef __x86_64__
enum { REGISTERS = 6 };

/* `passed` has a bit for each register that may hold a pointer, and above those the number of words on the stack. */
__attribute__((used)) void rmacheck_note_arguments(const word *registers, const word *stack, unsigned passed) {
    for (unsigned index = 0; rmacheck_hooks && index < REGISTERS + (passed >> REGISTERS); index++) {
        if (index < REGISTERS && !(passed >> index & 1)) continue;
        word pointer = index < REGISTERS ? registers[index] : stack[index - REGISTERS];
        if (rmacheck_hooks->coverage[cell_of(pointer)])
            note_access((void *)stack[-1], (void *)pointer, 1, MODE_STORE | MODE_UNSEEN | BY_PATH);
    }
}

#define EACH_REGISTER(integer, vector) \
    integer(rdi, 0) integer(rsi, 8) integer(rdx, 16) integer(rcx, 24) integer(r8, 32) integer(r9, 40) \
    integer(rax, 48) integer(r10, 56) vector(0) vector(1) vector(2) vector(3) vector(4) vector(5) vector(6) vector(7)
#define SAVE(name, offset) "movq %" #name ", " #offset "(%rsp)\n"
#define RESTORE(name, offset) "movq " #offset "(%rsp), %" #name "\n"
#define SAVE_VECTOR(number) "movups %xmm" #number ", 64+16*" #number "(%rsp)\n"
#define RESTORE_VECTOR(number) "movups 64+16*" #number "(%rsp), %xmm" #number "\n"

/* It takes `passed` in %r11, and leaves every argument as it was. */
__asm__(".pushsection .text\n.globl rmacheck_hand_over\n.hidden rmacheck_hand_over\n"
        ".type rmacheck_hand_over, @function\nrmacheck_hand_over:\n.cfi_startproc\n"
        "subq $200, %rsp\n.cfi_adjust_cfa_offset 200\n" EACH_REGISTER(SAVE, SAVE_VECTOR)
        "movq %rsp, %rdi\nleaq 208(%rsp), %rsi\nmovl %r11d, %edx\ncall rmacheck_note_arguments\n"
        EACH_REGISTER(RESTORE, RESTORE_VECTOR) "addq $200, %rsp\n.cfi_adjust_cfa_offset -200\nret\n.cfi_endproc\n"
        ".size rmacheck_hand_over, .-rmacheck_hand_over\n.popsection");
#endif
