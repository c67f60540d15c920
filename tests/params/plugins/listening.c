#include "tests/params/plugins/listening.h"
#include "tests/support/rendezvous.h"

PLUGREG_PARAMS(v, "T_V_");
PLUGREG_PARAM_INT(v, depth, "DEPTH", 3, "Live.", PLUGREG_LIVE, PLUGREG_RANGE(1, 10));
PLUGREG_PARAM_INT(v, rails, "RAILS", 4, "Live.", PLUGREG_LIVE);

int returned_calls;

/* The count crashes a call that outlasts this library. */
static void call_the_test(enum event event)
{
    raise_event(event);
    __atomic_add_fetch(&returned_calls, 1, __ATOMIC_RELAXED);
}

static const char *check(const struct plugreg_scope *values)
{
    (void)values;
    call_the_test(CHECK);
    return NULL;
}
PLUGREG_PARAMS_CHECK(v, check);

static void listener(void *user, const struct plugreg_param_info *before,
                     const struct plugreg_param_info *after)
{
    (void)user, (void)before, (void)after;
    call_the_test(LISTENER);
}

static const char *environment(void *user, const char *name)
{
    (void)user, (void)name;
    call_the_test(ENVIRONMENT);
    return NULL;
}

int64_t versioned_depth(void)
{
    return v_depth();
}

const struct listening listening = {&v_params, listener, v_depth_in, environment};

__attribute__((constructor)) static void construct(void)
{
    plugreg_params_listen(&v_params, listener, NULL, NULL);
}

__attribute__((destructor)) static void destruct(void)
{
    raise_event(DESTRUCTOR);
}
