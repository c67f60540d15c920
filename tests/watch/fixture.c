#include "tests/watch/fixture.h"

#include <fcntl.h>
#include <linux/capability.h>
#include <sys/syscall.h>
#include <unistd.h>

struct plugreg_slot *slot;
static enum plugreg_status init_status;

void scenario_set_up(void)
{
    assert_int_equal(chdir(scratch(format_text("%d/.", getpid()))), 0);
    registry_setup(NULL);
}

void make_inits_return(enum plugreg_status status)
{
    __atomic_store_n(&init_status, status, __ATOMIC_RELAXED);
}

static enum plugreg_status init(void *user, const struct plugreg_plugin *plugin, void **context,
                                char **why)
{
    (void)user, (void)plugin, (void)context, (void)why;
    raise_event(INIT_HOOK);
    return __atomic_load_n(&init_status, __ATOMIC_RELAXED);
}

static void fini(void *user, const struct plugreg_plugin *plugin)
{
    (void)user, (void)plugin;
    raise_event(FINI_HOOK);
}

void make_live_slot(void)
{
    slot = SLOT(.live = true, .init = init, .fini = fini);
}

void watch_one(const char *path)
{
    make_live_slot();
    assert_loads(slot, copy_over(ONE, scratch(format_text("%d/%s", getpid(), path))));
    assert_ok(plugreg_slot_watch(slot, &last_why));
}

PLUGREG_PARAMS(w, "W_", PLUGREG_SYSTEM_FILE("system.conf"), PLUGREG_USER_FILE("user.conf"));
PLUGREG_PARAM_INT(w, low, "LOW", 0, "", PLUGREG_LIVE);
PLUGREG_PARAM_INT(w, high, "HIGH", 100, "", PLUGREG_LIVE);
PLUGREG_PARAMS_ORDERED(w, low, high);

int low(void)
{
    return (int)w_low();
}

int high(void)
{
    return (int)w_high();
}

static void hear(void *user, const struct plugreg_param_info *before,
                 const struct plugreg_param_info *after)
{
    (void)user, (void)before, (void)after;
    raise_event(LISTENER);
}

void attach_settings(void)
{
    setenv("HOME", scratch(format_text("%d", getpid())), 1);
    if (!access("named.conf", F_OK))
        setenv("W_CONF_FILE", "named.conf", 1);
    assert_ok(plugreg_params_attach(registry, &w_params, &last_why));
    assert_ok(plugreg_params_listen(&w_params, hear, NULL, &last_why));
}

void watch_settings(void)
{
    attach_settings();
    assert_ok(plugreg_params_watch(registry, &last_why));
}

int begin_writing(const char *path, const void *bytes, size_t size)
{
    int file = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644);
    assert_int_equal(write(file, bytes, size), size);
    return file;
}

void obey_file_modes(void)
{
    struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3, 0};
    struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = {0};
    assert_int_equal(syscall(SYS_capset, &header, none), 0);
}

size_t logged(const char *part)
{
    static const char *all = "";
    const char *news = log_take();
    if (*news)
        all = format_text("%s%s", all, news);
    size_t count = 0;
    for (const char *at = all; (at = strstr(at, part)); at++)
        count++;
    return count;
}
