/* Builds the table of cells that a getter reads, and serves the getter's slow path. */
#include "registry/params/scope.h"

/* The low bits of a cell's key, as struct plugreg_cell_ describes them. */
#define SLOW 1
#define LOOK_ON 3
/*
 * The table grows up to this, to give each override a cell of its own. Past it, an override whose
 * cell is taken goes into the next that is free.
 */
#define CELLS_PER_OVERRIDE_MAX 8

static size_t place_of(const struct param *param, size_t cells)
{
    return (uintptr_t)param->handle / sizeof *param->handle & (cells - 1);
}

static bool have_own_cells(const struct scope *scope, size_t cells)
{
    enum {
        BITS_MAX = 4096
    };
    uint64_t taken[BITS_MAX / 64] = {0};
    for (size_t i = 0; i < scope->count && cells <= BITS_MAX; i++) {
        size_t place = place_of(scope->overrides[i].param, cells);
        if (taken[place / 64] >> place % 64 & 1)
            return false;
        taken[place / 64] |= UINT64_C(1) << place % 64;
    }
    return true;
}

/* Most cells stay empty, so that few reads have to look at a second. */
static size_t count_cells(const struct scope *scope)
{
    if (scope && scope->lens)
        return scope->lens->mask / sizeof(struct plugreg_cell_) + 1;
    size_t count = scope ? scope->count : 0, cells = 1;
    while (cells < 4 * count ||
           (cells < CELLS_PER_OVERRIDE_MAX * count && !have_own_cells(scope, cells)))
        cells *= 2;
    return cells;
}

struct lens *lens_make(struct pool *pool, struct set *set, struct scope *scope,
                       struct snapshot *snapshot)
{
    /* A search does not wrap round, so the last cell is followed by room for every override. */
    size_t cells = count_cells(scope), room = cells + (scope ? scope->count : 0);
    struct lens *lens = pool_alloc(pool, sizeof *lens + room * sizeof *lens->cells);
    if (!lens)
        return NULL;
    *lens = (struct lens){set, scope, snapshot, NULL, (cells - 1) * sizeof *lens->cells};
    /*
     * In a view, or with overrides for other sets, an empty cell must not tell just any parameter
     * to read its own word. It names this set, so that the others take the slow path.
     */
    bool names_set = snapshot || (scope && scope->foreign_count);
    for (size_t i = 0; names_set && i < room; i++)
        lens->cells[i] = (struct plugreg_cell_){(uintptr_t)set->handle + SLOW,
                                                snapshot ? (uintptr_t)snapshot->words : 0};
    uintptr_t empty = lens->cells->key;
    for (size_t i = 0; scope && i < scope->count; i++) {
        const struct override *given = &scope->overrides[i];
        struct plugreg_cell_ *cell = &lens->cells[place_of(given->param, cells)];
        uintptr_t mark = names_set || cell->key != empty ? LOOK_ON : 0;
        for (; cell->key != empty; cell++)
            cell->key |= LOOK_ON;
        *cell = (struct plugreg_cell_){(uintptr_t)given->param->handle + mark,
                                       given->resolution->info.value.natural};
    }
    return lens;
}

void lens_close(struct lens *lens)
{
    for (size_t i = 0; i <= lens->mask / sizeof *lens->cells; i++)
        lens->cells[i].key = SLOW;
}

const struct resolution *scope_override(const struct scope *scope, const struct param *param)
{
    for (size_t low = 0, high = scope ? scope->count : 0; low < high;) {
        const struct override *middle = &scope->overrides[(low + high) / 2];
        if (middle->param == param)
            return middle->resolution;
        if (middle->param < param)
            low = (low + high) / 2 + 1;
        else
            high = (low + high) / 2;
    }
    return NULL;
}

const struct resolution *lens_take(const struct lens *lens, struct param *param)
{
    struct scope *scope = lens->scope;
    bool is_own = lens->set == param->set;
    if (is_own && lens->trial)
        return trial_take(lens->trial, scope, param);
    if (!is_own && scope_part_for(lens->trial ? NULL : scope, param->set, &scope))
        return NULL;
    const struct resolution *resolution = scope_override(scope, param);
    if (resolution || !is_own || !lens->snapshot)
        return resolution ? resolution : param_take(param);
    size_t index = param_index(param);
    if (lens->snapshot->resolutions[index])
        return lens->snapshot->resolutions[index];
    /*
     * It is fixed and was unread at the snapshot. It cannot change after this read, so the snapshot
     * can keep its word for the next one.
     */
    if ((resolution = param_take(param)))
        word_store(&lens->snapshot->words[index], resolution);
    return resolution;
}
