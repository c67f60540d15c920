/*
 * A library that a host dlopens and dlcloses. Its hooks pass each call on to the fixture's, and
 * then touch the library's own data, so that one which outlasts the library crashes.
 */
#include "tests/lifecycle/plugins/shared.h"

int returned_calls;

static enum plugreg_status come_back(enum plugreg_status status)
{
    __atomic_add_fetch(&returned_calls, 1, __ATOMIC_RELAXED);
    return status;
}

static enum plugreg_status init(void *user, const struct plugreg_plugin *plugin, void **context,
                                char **why)
{
    return come_back(fixture_hooks.init(user, plugin, context, why));
}

static void fini(void *user, const struct plugreg_plugin *plugin)
{
    fixture_hooks.fini(user, plugin);
    come_back(PLUGREG_OK);
}

static enum plugreg_status admit(void *user, struct plugreg_library *library,
                                 struct plugreg_admission *admission, char **why)
{
    return come_back(fixture_hooks.admit(user, library, admission, why));
}

static void release(void *user, const struct plugreg_vendor *entries, size_t count)
{
    fixture_hooks.release(user, entries, count);
    come_back(PLUGREG_OK);
}

static void published(void *user, struct plugreg_plugin *plugin)
{
    fixture_hooks.published(user, plugin);
    come_back(PLUGREG_OK);
}

static void retired(void *user, struct plugreg_plugin *plugin, struct plugreg_plugin *successor)
{
    fixture_hooks.retired(user, plugin, successor);
    come_back(PLUGREG_OK);
}

const struct hooks library_hooks = {init, fini, admit, release, published, retired};

__attribute__((constructor)) static void construct(void)
{
    library_event(LIBRARY_CONSTRUCTOR);
}

__attribute__((destructor)) static void destruct(void)
{
    library_event(LIBRARY_DESTRUCTOR);
}
