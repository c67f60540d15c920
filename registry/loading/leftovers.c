#include "registry/loading/leftovers.h"

#include <plugreg/library.h>

#include <string.h>

#define KEY "a thread key's destructor"
#define THREAD "a thread"
#define HANDLER "a signal handler"
#define CALLBACK "a callback"
#define BUFFER "a pointer to its memory"

#define REASON(name, thing) "it calls " name ", which can leave " thing " behind"
#define CALL(name, thing)                       \
    {                                           \
        name, sizeof(name), REASON(name, thing) \
    }
#define PREFIX(prefix, name, thing)                     \
    {                                                   \
        prefix, sizeof(prefix) - 1, REASON(name, thing) \
    }

/* Not atexit and pthread_atfork: dlclose runs the hooks of one, and drops those of the other. */
static const struct call {
    const char *symbol;
    size_t compared; /* bytes; for a whole name, its NUL too */
    const char *reason;
} calls[] = {
    CALL("pthread_key_create", KEY),
    CALL("__pthread_key_create", KEY),
    CALL("tss_create", KEY),
    PREFIX("__cxa_thread_atexit", "__cxa_thread_atexit", "a thread_local destructor"),

    CALL("pthread_create", THREAD),
    CALL("thrd_create", THREAD),
    CALL("clone", THREAD),
    PREFIX("_ZNSt6thread15_M_start_thread", "std::thread", THREAD),

    CALL("signal", HANDLER),
    CALL("sigaction", HANDLER),
    CALL("sigset", HANDLER),
    CALL("bsd_signal", HANDLER),
    CALL("sysv_signal", HANDLER),
    CALL("__sysv_signal", HANDLER),

    CALL("putenv", "a string in the environment"),
    CALL("on_exit", "an exit handler"),
    CALL("timer_create", "a timer"),
    CALL("mq_notify", CALLBACK),
    CALL("getaddrinfo_a", CALLBACK),
    PREFIX("aio_read", "aio_read", CALLBACK),
    PREFIX("aio_write", "aio_write", CALLBACK),
    PREFIX("aio_fsync", "aio_fsync", CALLBACK),
    PREFIX("lio_listio", "lio_listio", CALLBACK),
    CALL("fopencookie", CALLBACK),
    PREFIX("register_printf_", "register_printf_specifier", CALLBACK),
    PREFIX("_ZSt13set_terminate", "std::set_terminate", CALLBACK),
    PREFIX("_ZSt15set_new_handler", "std::set_new_handler", CALLBACK),
    CALL("sigaltstack", BUFFER),
    CALL("openlog", BUFFER),
    CALL("setbuf", BUFFER),
    CALL("setbuffer", BUFFER),
    CALL("setvbuf", BUFFER),

    /* The same through a dependency, which stays mapped but would call or read the library. */
    PREFIX("_ZN5boost6thread21start_thread", "boost::thread", THREAD),
    PREFIX("_ZN5boost6detail12set_tss_data", "boost::thread_specific_ptr", KEY),
    PREFIX("__kmpc_", "LLVM's OpenMP runtime", BUFFER),
    CALL("g_thread_new", THREAD),
    CALL("g_thread_try_new", THREAD),
    CALL("g_thread_pool_new", THREAD),
    CALL("g_private_set", KEY),
    CALL("g_private_replace", KEY),
    PREFIX("uv_thread_create", "uv_thread_create", THREAD),
    CALL("CRYPTO_THREAD_init_local", KEY),
    CALL("OPENSSL_atexit", "an exit handler"),
    CALL("ucs_pthread_create", THREAD),
};

static const char *match_call(const char *name)
{
    for (const struct call *call = calls; call < calls + sizeof calls / sizeof *calls; call++)
        if (*name == *call->symbol && !strncmp(name, call->symbol, call->compared))
            return call->reason;
    return NULL;
}

const char *leftovers_reason(struct elf *elf, unsigned flags)
{
    if (flags & PLUGREG_LIBRARY_RESIDENT)
        return "it was opened as resident";
    if (elf_value(elf, DT_FLAGS_1) & DF_1_NODELETE)
        return "it was linked with -z nodelete";
    if (flags & PLUGREG_LIBRARY_CLEANS_UP)
        return NULL;
    const char *reason = NULL;
    struct elf_symbols imports = elf_imports(elf);
    for (size_t i = 0; i < imports.count && !reason; i++)
        if (imports.at[i].st_shndx == SHN_UNDEF)
            reason = match_call(elf_string(elf, imports.at[i].st_name));
    return reason;
}
