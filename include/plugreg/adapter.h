/*
 * What only plugreg's own adapters and command call. Hosts do not include this: it changes with any
 * release, and its symbols belong to a version that no other release has.
 */
#ifndef PLUGREG_ADAPTER_H
#define PLUGREG_ADAPTER_H

#include <plugreg/slot.h>

#include <pthread.h>

PLUGREG_BEGIN_DECLS

/* Options and text. */

/*
 * Copies a caller's option struct, whose first member is `size_t size`, into ours. Fields that the
 * caller's version lacks become zero, as do all when `theirs` is NULL. Fails if the size is unset,
 * or if the caller set a field that we do not know.
 */
PLUGREG_API enum plugreg_status plugreg_options_copy(void *ours, size_t our_size,
                                                     const void *theirs, char **why);

/* Whether two texts differ only in ASCII letter case. To strcasecmp in Turkish, ib is not IB. */
PLUGREG_INLINE bool plugreg_text_alike(const char *a, const char *b)
{
    for (; *a; a++, b++) {
        int lower = *a | ' ';
        if (*a != *b && (lower < 'a' || lower > 'z' || lower != (*b | ' ')))
            return false;
    }
    return !*b;
}

/*
 * Cuts the next item out of the writable list at *rest, and advances *rest. Blanks around an item
 * are dropped and empty items are skipped. NULL at the end.
 */
PLUGREG_API char *plugreg_text_next(char **rest, char separator);

/*
 * As plugreg_variable_read, for the text alone, which the caller frees. *text is NULL if `name` is,
 * or if the variable is unset or empty.
 */
PLUGREG_API enum plugreg_status plugreg_variable_text(struct plugreg *registry, const char *name,
                                                      char **text, char **why);

/*
 * Two equal stamps mean the same registry, with the same plugins serving and the same values, also
 * of parameters that would read the environment now. 0 if that cannot be told.
 */
PLUGREG_API uint64_t plugreg_stamp(const struct plugreg *registry);

/* The writer lock and the gate. */

/*
 * The lock that all writers share, for an adapter's own state too; a fork leaves it usable. While
 * holding it, call nothing of plugreg's, the loader's or the host's.
 */
PLUGREG_API void plugreg_lock(void);
PLUGREG_API void plugreg_unlock(void);

enum plugreg_gate_rule {
    /* A thread that is inside may enter again, where it would get PLUGREG_WOULD_DEADLOCK. */
    PLUGREG_GATE_NESTS = 1 << 0,
    /*
     * The gate only saves threads from opening the same libraries, and every hook behind it has a
     * gate of its own. A thread that holds the loader's lock enters at once and opens them itself,
     * since the holder cannot.
     */
    PLUGREG_GATE_OPENS = 1 << 1,
    /* For a teardown: any thread gives up after PLUGREG_HOOK_WAIT_MS. */
    PLUGREG_GATE_GIVES_UP = 1 << 2,
};

/* As plugreg_take_turn, with those rules. `what` names the work in a message: "a load". */
PLUGREG_API enum plugreg_status
plugreg_gate_run(const void *object, unsigned rules, const char *what,
                 enum plugreg_status (*work)(void *user, char **why), void *user, char **why);

/* A process has one MPI, so all its copies of plugreg share this. The layout never changes. */
struct plugreg_commons {
    size_t mpi_sessions;
    bool mpi_is_ours, mpi_has_failed;
};

/* Runs `work` beside no other copy's. It waits as for a gate. */
PLUGREG_API enum plugreg_status plugreg_commons_run(
    enum plugreg_status (*work)(struct plugreg_commons *commons, const void *user, char **why),
    const void *user, char **why);

/* As pthread_create, for a thread that takes none of the host's signals. */
PLUGREG_API int plugreg_thread_create(pthread_t *thread, void *(*run)(void *user), void *user);

struct plugreg_exit_hook {
    void (*run)(void);
    struct plugreg_exit_hook *next;
};

/*
 * Unlike atexit's, this hook runs before the exit handlers of plugins that are loaded later. It may
 * not run if none is ever loaded. Add it once, from a library that is never unmapped.
 */
PLUGREG_API void plugreg_at_exit(struct plugreg_exit_hook *hook);

/* The libraries that an adapter's hooks are in. */

#define PLUGREG_HOSTS_MAX 4

/* ISO C has no cast from a function pointer to void *; POSIX requires it to work. */
#define PLUGREG_CODE_ADDRESS(function) (__extension__(const void *)(function))

struct plugreg_hosts;

/* *hosts, which the caller frees, is NULL if none of them can be unloaded under the registry. */
PLUGREG_API enum plugreg_status plugreg_hosts_find(const struct plugreg *registry,
                                                   const void *const hooks[PLUGREG_HOSTS_MAX],
                                                   struct plugreg_hosts **hosts, char **why);

/*
 * Runs `work` while they stay mapped, or gives PLUGREG_UNAVAILABLE if one is gone. The library at
 * `caller` is running already, and so needs no holding.
 */
PLUGREG_API enum plugreg_status
plugreg_hosts_run(const struct plugreg_hosts *hosts, const void *caller,
                  enum plugreg_status (*work)(void *user, char **why), void *user, char **why);

/* Libraries. */

/* A flag for an open: if the process has an older build of the file, take that, with a warning. */
#define PLUGREG_LIBRARY_AS_LOADED (1U << 30)

/* If the library has a missing symbol under a mangled name, adds that to *why and returns true. */
PLUGREG_API bool plugreg_library_explain_missing(const struct plugreg_library *library,
                                                 const char *name, char **why);

/*
 * The folders that the caller's dlopen searches before the system's, in order and in the form of
 * <argz.h>: each RPATH, LD_LIBRARY_PATH and the RUNPATH. The caller frees *folders.
 */
PLUGREG_API enum plugreg_status plugreg_library_folders(const void *caller, char **folders,
                                                        size_t *size, char **why);

/* What it takes to open the same build again after its file has been replaced or removed. */
struct plugreg_first_choice;

/* NULL if memory ran out. */
PLUGREG_API struct plugreg_first_choice *plugreg_first_choice_make(struct plugreg_library *library);
/* The earlier one, which may be NULL, stays valid until the newer is freed. */
PLUGREG_API void plugreg_first_choice_replace(struct plugreg_first_choice **first,
                                              struct plugreg_first_choice *newer);
PLUGREG_API void plugreg_first_choice_free(struct plugreg_first_choice *first);

/* Warns in the registry's log if the file has changed. One that was overwritten gives the new. */
PLUGREG_API enum plugreg_status
plugreg_first_choice_open(struct plugreg_first_choice *first, const struct plugreg *registry,
                          unsigned flags, struct plugreg_library **library, char **why);

/*
 * A library's file, which is read and never run, by one thread at a time. Where a call takes
 * `from`, it searches as a dlopen in that library would; with NULL, as in one that has no RPATH.
 */

struct plugreg_file;

PLUGREG_API enum plugreg_status plugreg_file_open(struct plugreg_file *from, const char *name,
                                                  struct plugreg_file **file, char **why);
/* Ends the life of the texts that the file gave. NULL is ignored. */
PLUGREG_API void plugreg_file_close(struct plugreg_file *file);

/* Visits each loadable file of a bare name, in the loader's order. One may come more than once. */
PLUGREG_API void plugreg_file_visit_namesakes(struct plugreg_file *from, const char *name,
                                              void (*visit)(void *user, const char *path),
                                              void *user);
/* Visits the folders of the search, without those that only ld.so.cache knows. */
PLUGREG_API void plugreg_file_visit_folders(struct plugreg_file *from,
                                            void (*visit)(void *user, const char *folder),
                                            void *user);

/* Absolute, with its symbolic links. */
PLUGREG_API const char *plugreg_file_path(const struct plugreg_file *file);
/* The next library that it needs, or NULL. *cursor starts at 0. */
PLUGREG_API const char *plugreg_file_next_needed(struct plugreg_file *file, size_t *cursor);
/* Its .rodata, which need not end with a NUL. NULL if it has none, or more than 64 MiB. */
PLUGREG_API const char *plugreg_file_constants(struct plugreg_file *file, size_t *size);
/*
 * Its build id, or else a hash of its loaded sections, in which one of more than 64 MiB counts only
 * by its size. The caller frees it. NULL if memory ran out.
 */
PLUGREG_API char *plugreg_file_identify(struct plugreg_file *file);

/* An instance that no reader sees, such as the bound MPI. */

struct plugreg_instance;

/* The address of this struct names the owner. */
struct plugreg_instance_hooks {
    enum plugreg_status (*start)(const void *user, char **why);
    enum plugreg_status (*finish)(char **why);
};

/* Takes a use of the owner's one instance, which it starts, waits for or revives. */
PLUGREG_API enum plugreg_status plugreg_instance_get(const struct plugreg_instance_hooks *hooks,
                                                     const void *user,
                                                     struct plugreg_instance **instance,
                                                     char **why);

/* Ends a use. After the last it is finished on this thread if `finish`, and else left started. */
PLUGREG_API enum plugreg_status plugreg_instance_put(struct plugreg_instance *instance, bool finish,
                                                     char **why);

/* The search among candidates. */

/* Zero it, and set the first two members. */
struct plugreg_search {
    /* Tries one name. It sets *served if that name has served before. */
    enum plugreg_status (*attempt)(void *user, const char *name, bool *served, char **why);
    void *user;

    bool found;
    bool may_pass; /* a failure that may pass has ended the search */
    /* That failure; else the first of a file that is there; else NOT_FOUND, or OK at first. */
    enum plugreg_status status;
    char *tried;    /* the messages of all failures */
    char *failures; /* the same, without the files that were never there */
};

/* Tries the name that the format gives, unless the search is over. True if nothing was there. */
PLUGREG_API bool plugreg_search_try(struct plugreg_search *search, const char *format, ...)
    PLUGREG_PRINTF(2, 3);
PLUGREG_API void plugreg_search_end(struct plugreg_search *search);

/* What a hook's failure means: a shortage, or else `refusal`. Clear errno before the hook. */
PLUGREG_API enum plugreg_status plugreg_status_of_hook(enum plugreg_status status,
                                                       enum plugreg_status refusal);

/* Slots that an adapter fills. */

struct plugreg_export {
    const void *table; /* NULL if there is none */
    const struct plugreg_version *version;
};

/* The first of `versions` that the library has; with `own`, that it defines itself. */
PLUGREG_API struct plugreg_export plugreg_library_export(const struct plugreg_library *library,
                                                         const struct plugreg_version *versions,
                                                         bool own);

/*
 * It is copied, as the spec is. Offers and last releases only carry out the choice that stands, so
 * the plugreg command does not count them as changes. A plugin that came by a rollback or a
 * broadcast stays after its last release, since no file is known to hold it.
 */
struct plugreg_slot_extras {
    const void *host_hooks[2]; /* what the slot's hooks call, to be kept mapped in their place */
    const struct plugreg_version *companions; /* a second table, which a plugin may lack */
    /* `offered` is false if the host or the command put the plugin there. */
    void (*published_locked)(void *user, const struct plugreg_plugin *plugin, bool offered);
    /* Whether the plugreg command may empty the slot, or with `loads` put a plugin there. */
    enum plugreg_status (*check_locked)(void *user, bool loads, char **why);
    /*
     * What the adapter would fill the empty slot with: a file's name, "" for nothing, or NULL for
     * what its variables say. When the command empties the slot, it passes "" or an earlier choice
     * to `choose_locked`.
     */
    const char *(*choice_locked)(void *user);
    void (*choose_locked)(void *user, const char *choice);
    /* Whether the adapter has given up on its plugin, which then neither stays nor comes back. */
    bool (*has_failed_locked)(void *user);
};

PLUGREG_API enum plugreg_status plugreg_slot_create_extra(const void *caller,
                                                          struct plugreg *registry,
                                                          const struct plugreg_slot_spec *spec,
                                                          const struct plugreg_slot_extras *extras,
                                                          struct plugreg_slot **slot, char **why);

/* Its table and then its companion. They were found before the hooks, which so need no loader. */
PLUGREG_API const struct plugreg_export *
plugreg_plugin_exports(const struct plugreg_plugin *plugin);

/* Opens a file as a load of the slot would. A private copy is then the slot's own. */
PLUGREG_API enum plugreg_status plugreg_slot_open(struct plugreg_slot *slot, const char *name,
                                                  struct plugreg_library **library, char **why);

/*
 * Loads `library`, which was opened as `name`, or without one the slot's built-in. It asks
 * `wanted_locked` before the init and again at the commit, and a no is not a failure. The message
 * of a failure does not name the slot, and is not logged.
 */
PLUGREG_API enum plugreg_status
plugreg_slot_offer(struct plugreg_slot *slot, struct plugreg_library *library, const char *name,
                   bool (*wanted_locked)(const void *user), const void *user, char **why);

/*
 * Finalises the retired plugins of some slots on this thread, newest first, but for those that have
 * holds. It waits up to PLUGREG_WAIT_MS for readers and pins, and by `gate_rules` for a running
 * fini.
 */
PLUGREG_API enum plugreg_status
plugreg_slots_finish(struct plugreg *registry,
                     bool (*includes_locked)(const struct plugreg_slot *slot, const void *user),
                     const void *user, unsigned gate_rules, char **why);

/* Empties the slot as a last release does, but leaves the close to the background. */
PLUGREG_API void plugreg_slot_vacate_locked(struct plugreg_slot *slot);

/* Ends a hold on a plugin that no longer serves, and leaves the close to the background. */
PLUGREG_API void plugreg_slot_release_retired_locked(struct plugreg_plugin *plugin);

/* Whether its plugin is one that stays after its last release. */
PLUGREG_API bool plugreg_slot_outlasts_holds_locked(const struct plugreg_slot *slot);

/*
 * Whether an init hook of the slot has begun whose fini has not ended. In a live slot, a plugin
 * that is being prepared or that outlasts its holds does not count.
 */
PLUGREG_API bool plugreg_slot_is_initialised_locked(const struct plugreg_slot *slot);

struct plugreg_update;
typedef void plugreg_plugin_visitor(void *user, const struct plugreg_slot *slot,
                                    const struct plugreg_plugin *plugin);

/*
 * Visits the plugin that each live slot will serve if a prepared update sets its variable, unless
 * that is a per-host parameter. A slot may come more than once; one that will be empty does not.
 */
PLUGREG_API void plugreg_params_preview_plugins(const struct plugreg_update *update,
                                                plugreg_plugin_visitor *visit, void *user);

/*
 * A parcel is the descriptor of a memfd, whose bytes carry a plugin to a process that cannot see
 * its file. The caller closes it.
 */

/* Packs what plugreg_slot_prepare would choose, and runs none of it. *parcel is -1 on failure. */
PLUGREG_API enum plugreg_status plugreg_slot_pack(struct plugreg_slot *slot, const char *name,
                                                  int *parcel, char **why);

/* An empty one, into which `size` bytes will be written. */
PLUGREG_API enum plugreg_status plugreg_parcel_create(uint64_t size, int *parcel, char **why);
PLUGREG_API enum plugreg_status plugreg_parcel_size(int parcel, uint64_t *size, char **why);
PLUGREG_API enum plugreg_status plugreg_parcel_read(int parcel, uint64_t offset, void *bytes,
                                                    size_t size, char **why);
PLUGREG_API enum plugreg_status plugreg_parcel_write(int parcel, uint64_t offset, const void *bytes,
                                                     size_t size, char **why);

/* As plugreg_slot_prepare, with a private copy also in a fixed slot. It uses the parcel up. */
PLUGREG_API enum plugreg_status plugreg_slot_prepare_parcel(struct plugreg_slot *slot, int parcel,
                                                            struct plugreg_plugin **plugin,
                                                            char **why);

PLUGREG_END_DECLS

#endif
