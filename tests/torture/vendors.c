/* A vendor list whose libraries are installed, uninstalled, added and removed under its readers. */
#include "tests/torture/torture.h"

#include <plugreg/vendors.h>

#include <unistd.h>

enum {
    PERMANENT, /* always listed */
    MODELLED,  /* never installed; added and removed by one thread at a time */
    REFUSED,   /* never installed; its admit always fails halfway */
    FIRST_CONTENDED,
    LIBRARY_COUNT = 7,
};

/* Each gives two entries, named for its number: "3a" and "3b". */
static struct library {
    const char *file, *link;
    char names[2][3];
} libraries[LIBRARY_COUNT];
static struct plugreg_vendors *list;
static struct model model;

static enum plugreg_status admit(void *user, struct plugreg_library *library,
                                 struct plugreg_admission *admission, char **why)
{
    (void)user;
    const char *path = plugreg_library_describe(library).path;
    size_t number = (size_t)(path[strlen(path) - strlen("0.so")] - '0');
    struct table table = {.image = plugreg_library_symbol(library, "torture_image")};
    *(void **)&table.id = plugreg_library_symbol(library, "torture_id");
    image_move(table.image, 0, IDLE, STARTING);
    linger(SLOW_ADMIT);
    bool fails = number != PERMANENT && on_own_thread() && ONE_IN(8);
    size_t count = number == REFUSED ? 1 : fails ? random_below(2) : 2;
    for (size_t i = 0; i < count; i++)
        MUST(plugreg_admission_yield(admission, libraries[number].names[i], life_begin(&table, 0),
                                     &reason));
    /* What a failed admit has yielded is released too. */
    image_move(table.image, 0, STARTING, count ? STARTED : IDLE);
    return count == 2 ? PLUGREG_OK : plugreg_fail(why, PLUGREG_REFUSED, "not this time");
}

static void release(void *user, const struct plugreg_vendor *entries, size_t count)
{
    (void)user;
    const struct life *first = entries[0].data;
    life_use(first);
    struct image *image = first->table.image;
    image_move(image, 0, STARTED, FINISHING);
    linger(SLOW_RELEASE);
    for (size_t i = 0; i < count; i++)
        life_end(entries[i].data);
    image_move(image, 0, FINISHING, IDLE);
}

static int64_t priority(void *user, const struct plugreg_vendor *entry)
{
    (void)user;
    return entry->name[0];
}

/* Returns a bit for each library in the view. */
static unsigned check_view(const struct plugreg_vendor_view *view)
{
    unsigned listed = 0;
    REQUIRE(view->count % 2 == 0, "half of a library is listed");
    for (size_t i = 0; i < view->count; i++) {
        const struct plugreg_vendor *entry = view->entries[i];
        REQUIRE(entry->data == view->data[i], "a view's data is not its entry's");
        life_use(entry->data);
        unsigned bit = 1U << (entry->name[0] - '0');
        REQUIRE(entry->name[1] == "ab"[i % 2] && (i % 2 ? listed & bit : !(listed & (bit * 2 - 1))),
                "vendor %s is out of order, or listed twice", entry->name);
        listed |= bit;
    }
    REQUIRE(listed & 1U << PERMANENT, "a vendor that was never removed is missing");
    for (size_t i = 0; i < view->refusal_count; i++)
        REQUIRE(view->refusals[i].status && *view->refusals[i].reason, "a refusal has no reason");
    return listed;
}

static unsigned listed_libraries(void)
{
    struct plugreg_guard guard = plugreg_read_begin();
    const struct plugreg_vendor_view *view = plugreg_vendors_read(list, guard);
    unsigned listed = check_view(view);
    dawdle();
    REQUIRE(check_view(view) == listed, "a view changed inside its section");
    plugreg_read_end(guard);
    return listed;
}

static bool walk_vendors(void)
{
    return listed_libraries() != 1U << PERMANENT;
}

static void unpin(const void *entry)
{
    plugreg_vendor_unpin(entry);
}

static bool find_and_pin_vendor(void)
{
    const struct library *library = &ANY_OF(libraries);
    const char *name = ANY_OF(library->names);
    struct plugreg_guard guard = plugreg_read_begin();
    const struct plugreg_vendor *entry =
        plugreg_vendor_find(plugreg_vendors_read(list, guard), name);
    if (entry)
        plugreg_vendor_pin(entry);
    plugreg_read_end(guard);
    if (!entry)
        return false;
    dawdle();
    REQUIRE(!strcmp(entry->name, name), "%s found another vendor", name);
    hand_over((struct held){entry, entry->data, unpin, 0});
    return true;
}

static const struct library *any_contended(void)
{
    return &libraries[FIRST_CONTENDED + random_below(LIBRARY_COUNT - FIRST_CONTENDED)];
}

static bool install_and_rescan(void)
{
    const struct library *library = any_contended();
    if (symlink(library->file, library->link))
        unlink(library->link);
    /* A listed library that another thread unlinks during the scan may be an upgrade. */
    return ATTEMPT(plugreg_vendors_rescan(list, &reason), MAY(NOT_FOUND));
}

static bool add_vendor(void)
{
    return ATTEMPT(plugreg_vendors_add(list, any_contended()->file, &reason),
                   MAY(EXISTS) | MAY(REFUSED));
}

/* While grace periods are long the others are only revived, but this one's hooks still run. */
static bool add_refused_vendor(void)
{
    REQUIRE(!ATTEMPT(plugreg_vendors_add(list, libraries[REFUSED].file, &reason), MAY(REFUSED)),
            "a vendor was added though its admit failed");
    return true;
}

static bool remove_vendor(void)
{
    return ATTEMPT(plugreg_vendors_remove(list, any_contended()->names[1], &reason),
                   MAY(NOT_FOUND));
}

/* No other write may undo an add or a remove. The model's version is odd while it is listed. */
static bool toggle_modelled_vendor(void)
{
    if (!model_claim(&model))
        return false;
    const struct library *library = &libraries[MODELLED];
    bool done = model.version % 2
                    ? ATTEMPT(plugreg_vendors_remove(list, library->names[0], &reason), 0)
                    : ATTEMPT(plugreg_vendors_add(list, library->file, &reason), MAY(REFUSED));
    model_advance(&model, model.version + done);
    REQUIRE((listed_libraries() >> MODELLED & 1) == model.version % 2,
            "an add or a remove was lost");
    model_release(&model);
    return done;
}

static void start(void)
{
    for (int i = 0; i < LIBRARY_COUNT; i++) {
        const char *file = scratch(format_text("store/libtorture-vendor%d.so", i));
        libraries[i] = (struct library){copy_over(PLUGIN("torture-1"), file),
                                        scratch(format_text("installed/lib%d.so", i)),
                                        {{(char)('0' + i), 'a'}, {(char)('0' + i), 'b'}}};
    }
    REQUIRE(!symlink(libraries[PERMANENT].file, libraries[PERMANENT].link), "cannot install");
    struct plugreg_vendor_source sources[] = {{PLUGREG_VENDOR_FOLDERS, scratch("installed"), NULL},
                                              {PLUGREG_VENDOR_SOURCES_END, NULL, NULL}};
    struct plugreg_vendors_spec spec = {.size = sizeof spec,
                                        .name = "vendors",
                                        .sources = sources,
                                        .admit = admit,
                                        .priority = priority,
                                        .release = release};
    /* It is filled by the first reads, which race. */
    MUST(plugreg_vendors_create(registry, &spec, &list, &reason));
}

static void remove_all(void)
{
    for (size_t i = 0; i < LIBRARY_COUNT; i++)
        while (plugreg_vendors_remove(list, libraries[i].names[0], NULL) != PLUGREG_NOT_FOUND)
            continue;
}

static void finish(void)
{
    unsigned installed = 0;
    for (size_t i = 0; i < LIBRARY_COUNT; i++)
        installed |= (unsigned)!access(libraries[i].link, F_OK) << i;
    remove_all();
    INSIST(plugreg_drain(registry, 1000, &reason), 0);
    INSIST(plugreg_vendors_rescan(list, &reason), 0);
    REQUIRE(listed_libraries() == installed, "a rescan does not list what is installed");
    remove_all();
}

static struct operation operations[] = {
    OPERATION(walk_vendors, READ, 3),
    OPERATION(find_and_pin_vendor, READ, 2),
    OPERATION(install_and_rescan, WRITE, 3),
    OPERATION(add_vendor, WRITE, 3),
    OPERATION(add_refused_vendor, WRITE, 2),
    OPERATION(remove_vendor, WRITE, 3),
    OPERATION(toggle_modelled_vendor, WRITE, 3),
    OPERATIONS_END,
};
const struct subject vendors = {operations, start, finish};
