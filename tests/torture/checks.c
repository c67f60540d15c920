#include "tests/torture/torture.h"

_Thread_local char *reason;

void violation(const char *file, int line, const char *format, ...)
{
    flockfile(stderr);
    fprintf(stderr, "torture: FAILED at %s:%d: ", strrchr(file, '/') + 1, line);
    va_list arguments;
    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    fputc('\n', stderr);
    abort();
}

bool attempt(enum plugreg_status status, uint64_t allowed, const char *file, int line)
{
    if (!status != !reason || (status && !(allowed >> status & 1)))
        violation(file, line, "%s: %s", plugreg_status_name(status),
                  reason ? reason : "no reason was given");
    free(reason);
    reason = NULL;
    return !status;
}

bool model_claim(struct model *model)
{
    return !__atomic_exchange_n(&model->claimed, true, __ATOMIC_ACQUIRE);
}

void model_release(struct model *model)
{
    __atomic_store_n(&model->claimed, false, __ATOMIC_RELEASE);
}

void model_advance(struct model *model, uint64_t version)
{
    __atomic_store_n(&model->version, version, __ATOMIC_RELEASE);
}

uint64_t model_floor(const struct model *model)
{
    return __atomic_load_n(&model->version, __ATOMIC_ACQUIRE);
}

void require_fresh(const char *what, uint64_t version, uint64_t floor, uint64_t *last)
{
    REQUIRE(version >= floor, "%s gave version %" PRIu64 " after the write of %" PRIu64, what,
            version, floor);
    REQUIRE(version >= *last, "%s went back from version %" PRIu64 " to %" PRIu64, what, *last,
            version);
    *last = version;
}
