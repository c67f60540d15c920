/* One registry's part of a change: a slot's new plugin, or an update of parameters. */
#ifndef CONTROL_STEP_H
#define CONTROL_STEP_H

#include "control/history.h"
#include "control/wire.h"

/* What is prepared. Whoever takes it out of its step ends it. */
struct prepared {
    struct plugreg_plugin *plugin; /* NULL to empty the slot */
    struct plugreg_update *update;
};

struct step {
    struct step *next;
    struct plugreg *registry;  /* with a reference */
    struct plugreg_slot *slot; /* NULL for parameters */
    const char *plugin;        /* its name, or NULL; only for the prepare */

    struct plugreg_assignment *assignments; /* the texts are the request's, or those of `undone` */
    size_t count;
    struct earlier **undone; /* for a rollback: one for the slot, or for each assignment */
    size_t undone_count;
    bool undoes_all; /* of a change, with the other steps */

    /* Under the writer lock, since a destroy takes what is prepared. */
    struct cds_list_head in_prepared;
    struct prepared prepared;
};

/* NULL if memory ran out. */
struct step *step_make_locked(struct plugreg *registry, struct plugreg_slot *slot);
/* Discards what is still prepared. */
void step_free(struct step *step);

/* False if memory ran out. The second takes a copy. */
bool step_assign(struct step *step, struct plugreg_assignment assignment);
bool step_undo_locked(struct step *step, const struct earlier *earlier);

/* Adds a "changes" record for each thing that the commit would do. */
enum plugreg_status step_prepare(struct step *step, struct message *reply, char **why);

/* Whether what happened since the prepare rules the commit out. */
enum plugreg_status step_check(const struct step *step, char **why);

enum plugreg_status step_commit(struct step *step, uint64_t change, char **why);

/* For a destroy: discards on this thread what any client has prepared in the registry. */
void steps_discard_in(const struct plugreg *registry);

#endif
