/*
 * A TLS descriptor takes static TLS if there is room, and never fails a load. Its function returns
 * the variable's offset from the thread pointer. If that is the same in every thread, the loader
 * has put it in the descriptor's second word; in a program, the linker has put it in the code.
 *
 * The call is never inline, since glibc's function for dynamic TLS may clobber vector registers.
 */
#include "atomics/thread_words.h"

_Thread_local struct plugreg_shard_ *plugreg_own_shards_;
struct plugreg_places_ plugreg_own_places_;

/* Hosts declare it const, since it is written only before they run. */
PLUGREG_API struct plugreg_places_ plugreg_places_ = {.owner = &plugreg_own_places_};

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
#endif

struct plugreg_places_ thread_words_find(void)
{
    struct plugreg_places_ places = {.owner = &plugreg_own_places_};
#ifdef CALL_DESCRIPTOR
    places.reader = static_offset(call_for_reader());
    places.shards = static_offset(call_for_shards());
#endif
    return places;
}

void thread_words_publish(struct plugreg_places_ places)
{
    plugreg_own_places_ = places;
    /* If a copy of plugreg is global, its functions stand in for ours, and so must its offsets. */
    if (plugreg_places_.owner == places.owner)
        plugreg_places_ = places;
}
