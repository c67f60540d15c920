#include "tests/params/sample.h"

#include <unistd.h>

struct plugreg *registry;

void renew(struct plugreg_params *set)
{
    plugreg_params_unloading_(set);
    for (struct plugreg_param **entry = set->first_; entry < set->end_; entry++)
        if (*entry)
            (*entry)->word_ = PLUGREG_UNREAD_;
    set->built_ = set->next_ = NULL;
    set->stage_ = 0;
    plugreg_params_loaded_(set);
}

int sample_set_up(void **state)
{
    (void)state;
    static unsigned homes;
    put("HOME", scratch(format_text("home%u", homes++)));
    struct plugreg_options options = {sizeof options, log_capture(PLUGREG_LOG_WARNING)};
    plugreg_set_process_logger(&options.logger);
    log_take();
    return (int)plugreg_create(&options, &registry, NULL);
}

int sample_tear_down(void **state)
{
    (void)state;
    plugreg_destroy(registry);
    renew(&t_params);
    for (size_t i = 0; environ[i];) {
        if (strncasecmp(environ[i], "T_", 2) == 0)
            unsetenv(format_text("%.*s", (int)strcspn(environ[i], "="), environ[i]));
        else
            i++;
    }
    return 0;
}

void attach(void)
{
    assert_ok(plugreg_params_attach(registry, &t_params, &last_why));
}

void put(const char *name, const char *text)
{
    assert_int_equal(setenv(name, text, 1), 0);
}

const char *conf(const char *text)
{
    const char *path = scratch("t.conf");
    write_text(path, text);
    put("T_CONF_FILE", path);
    return path;
}

static const char *field_of(const char *name, bool where)
{
    struct plugreg_guard guard = plugreg_read_begin();
    const struct plugreg_param_info *info = plugreg_param_find(registry, name, guard);
    const char *field = !info ? "(absent)" : where ? info->origin->where : info->text;
    field = format_text("%s", field ? field : "(unset)");
    plugreg_read_end(guard);
    return field;
}

const char *text_of(const char *name)
{
    return field_of(name, false);
}

const char *where_of(const char *name)
{
    return field_of(name, true);
}
