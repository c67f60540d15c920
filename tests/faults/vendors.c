#include "tests/faults/walk.h"

static struct plugreg_vendors *list;
static const char *manifests, *libraries;

static enum plugreg_status admit(void *user, struct plugreg_library *library,
                                 struct plugreg_admission *admission, char **why)
{
    (void)user;
    void *id = plugreg_library_symbol(library, "codec_id");
    plugreg_admission_skip(admission, PLUGREG_REFUSED, "a part that is of no use");
    enum plugreg_status status = plugreg_admission_yield(admission, NULL, id, why);
    return status ? status : plugreg_admission_yield(admission, "second", id, why);
}

static int64_t priority(void *user, const struct plugreg_vendor *entry)
{
    (void)user;
    return *(const int *)entry->data;
}

static enum plugreg_status create(char **why)
{
    struct plugreg_vendors_spec spec = {
        .size = sizeof spec,
        .name = "codecs",
        .sources =
            (const struct plugreg_vendor_source[]){{PLUGREG_VENDOR_MANIFESTS, manifests, NULL},
                                                   {PLUGREG_VENDOR_FOLDERS, libraries, NULL},
                                                   {PLUGREG_VENDOR_NAMES, "libabsent.so", NULL},
                                                   {0}},
        .manifest_suffix = ".icd",
        .filter = "^unwanted",
        .admit = admit,
        .priority = priority,
    };
    return plugreg_vendors_create(registry, &spec, &list, why);
}

static bool filled;

static enum plugreg_status fill(char **why)
{
    enum plugreg_status status = plugreg_vendors_ensure(list, why);
    filled = !status;
    return status;
}

static enum plugreg_status add(char **why)
{
    return plugreg_vendors_add(list, PLUGIN("codec-base"), why);
}

static enum plugreg_status remove_one(char **why)
{
    return plugreg_vendors_remove(list, "one", why);
}

static enum plugreg_status rescan(char **why)
{
    return plugreg_vendors_rescan(list, why);
}

static void describe(FILE *stream)
{
    if (!filled)
        return;
    struct plugreg_guard guard = plugreg_read_begin();
    const struct plugreg_vendor_view *view = plugreg_vendors_read(list, guard);
    for (size_t i = 0; i < view->count; i++)
        fprintf(stream, "[%s %s]", view->entries[i]->name, view->entries[i]->path);
    for (size_t i = 0; i < view->refusal_count; i++)
        fprintf(stream, "[%s]", plugreg_status_name(view->refusals[i].status));
    plugreg_read_end(guard);
}

static void set_up(void)
{
    filled = false;
}

static void vendor_lists_survive_every_fault(void **state)
{
    (void)state;
    manifests = scratch("manifests");
    libraries = scratch("libraries");
    write_text(scratch("manifests/one.icd"), PLUGIN("codec-one") "\r\n");
    write_text(scratch("manifests/same.icd"), PLUGIN("codec-one"));
    write_text(scratch("manifests/empty.icd"), "");
    write_text(scratch("libraries/libunwanted.so"), "");
    copy_over(PLUGIN("codec-two"), scratch("libraries/libtwo.so"));
    static const struct step steps[] = {STEP(create), STEP(fill), STEP(add), STEP(remove_one),
                                        STEP(rescan)};
    walk(&(struct job){steps, COUNT(steps), describe, set_up, NULL});
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(vendor_lists_survive_every_fault)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
