/* Each build has one thing that the loader treats specially. */
#if defined(HAS_static_tls)
static __thread volatile char state[64] __attribute__((tls_model("initial-exec")));

int value(void)
{
    return state[0];
}
#elif defined(HAS_others_tls)
#include <plugreg/read.h>

static __thread volatile int own;

int value(void)
{
    plugreg_read_end(plugreg_read_begin());
    return own;
}
#elif defined(HAS_unique)
extern const int unique_value;
__asm__(".data; .balign 4; .globl unique_value; .type unique_value, %gnu_unique_object\n"
        ".size unique_value, 4; unique_value: .long " NUMBER "; .text");

int value(void)
{
    return unique_value;
}
#elif defined(HAS_caller) /* It stays mapped, and calls a function of its own through the loader. \
                           */
#include <stdlib.h>

int (*const keeps_it_mapped)(char *) = putenv;

__attribute__((noinline)) int inner(void)
{
    return VALUE;
}

int value(void)
{
    return inner();
}
#elif defined(HAS_stamp)
const char stamp[] = "#########";
#elif defined(HAS_gibibyte)
volatile char reserve[1 << 30];
#endif
