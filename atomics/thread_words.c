/*
 * Finds where a thread-local variable lies, by calling its TLS descriptor by hand.
 *
 * A descriptor takes static TLS if there is room, and never fails a load. Its function returns the
 * variable's offset from the thread pointer. If that is the same in every thread, the loader has
 * put it in the descriptor's second word; in a program, the linker has put it in the code.
 *
 * The call is never inline, since glibc's function for dynamic TLS may clobber vector registers.
 */
#include "atomics/thread_words.h"

_Thread_local char *plugreg_own_shards_;

/* This is plugreg_places_, which readers see as const: it is written only before they run. */
PLUGREG_DATA_ struct plugreg_places_ writable_places __asm__("plugreg_places_");

struct descriptor_call {
    ptrdiff_t offset;
    const ptrdiff_t *descriptor; /* equal to the offset if the linker has removed the call */
};

#if defined(__x86_64__)
#define CALL_DESCRIPTOR(variable)            \
    "push %rax\n"                            \
    "lea " variable "@tlsdesc(%rip), %rax\n" \
    "mov %rax, (%rsp)\n"                     \
    "call *" variable "@tlscall(%rax)\n"     \
    "pop %rdx\n"
#elif defined(__aarch64__)
#define CALL_DESCRIPTOR(variable)                \
    "mov x3, x30\n"                              \
    "adrp x0, :tlsdesc:" variable "\n"           \
    "ldr x1, [x0, :tlsdesc_lo12:" variable "]\n" \
    "add x0, x0, :tlsdesc_lo12:" variable "\n"   \
    "mov x2, x0\n"                               \
    ".tlsdesccall " variable "\n"                \
    "blr x1\n"                                   \
    "mov x1, x2\n"                               \
    "mov x30, x3\n"
#endif

#ifdef CALL_DESCRIPTOR
#define DEFINE_CALL(name, variable)                                                               \
    __asm__(".pushsection .text\n.balign 16\n.type " #name ", %function\n" #name                  \
            ":\n" CALL_DESCRIPTOR(#variable) "ret\n.size " #name ", . - " #name "\n.popsection"); \
    __attribute__((visibility("hidden"))) struct descriptor_call name(void)

DEFINE_CALL(call_for_reader, urcu_bp_reader);
DEFINE_CALL(call_for_shards, plugreg_own_shards_);

static ptrdiff_t static_offset(struct descriptor_call call)
{
    return (ptrdiff_t)call.descriptor == call.offset || call.descriptor[1] == call.offset
               ? call.offset
               : 0;
}
#define OFFSET_BY(call) static_offset(call())
#else
#define OFFSET_BY(call) 0
#endif

ptrdiff_t thread_words_find_reader(void)
{
    return OFFSET_BY(call_for_reader);
}

ptrdiff_t thread_words_find_shards(void)
{
    return OFFSET_BY(call_for_shards);
}

void thread_words_publish(struct plugreg_places_ places)
{
    /*
     * The symbol may be bound to that of an earlier, global copy of plugreg, which has filled it
     * in. That copy then uses the same liburcu as we do, so its values serve us too.
     */
    if (!writable_places.grace)
        writable_places = places;
}
