#include "tests/faults/walk.h"

#include "tests/faults/inject.h"

#if defined(UNDER_ASAN) || defined(UNDER_TSAN)
size_t __sanitizer_get_current_allocated_bytes(void); /* NOLINT(bugprone-reserved-identifier) */
#define heap_in_use() __sanitizer_get_current_allocated_bytes()
#else
#define heap_in_use() count_heap_bytes() /* exact, since CMakeLists.txt turns tcache off */
#endif

/* libc's own tables grow now and then. A leak grows every time. */
enum {
    LEAK_ROUNDS = 6
};

struct plugreg *registry;

struct trial {
    const struct job *job;
    size_t step;
    int nth;
    bool lasting;
    const char *before, *after; /* what a run without faults shows */
    const char *failed;
    int problems;
};

static void discard(void *user, enum plugreg_log_level level, const char *name, const char *message)
{
    (void)user, (void)level, (void)name, (void)message;
}

static char *describe(const struct job *job)
{
    char *text;
    size_t size;
    FILE *stream = open_memstream(&text, &size);
    job->describe(stream);
    fclose(stream);
    return text;
}

static void begin(const struct job *job, size_t steps)
{
    assert_int_equal(plugreg_create(NULL, &registry, NULL), PLUGREG_OK);
    if (job->set_up)
        job->set_up();
    for (size_t i = 0; i < steps; i++) {
        char *why = NULL;
        if (job->steps[i].run(&why) != job->steps[i].expected)
            fail_msg("%s, with no fault: %s", job->steps[i].name, why);
        free(why);
    }
}

static void end(const struct job *job)
{
    if (job->tear_down)
        job->tear_down();
    assert_int_equal(plugreg_drain(registry, 30000, NULL), PLUGREG_OK);
    plugreg_destroy(registry);
}

static void complain(struct trial *trial, const char *problem, const char *detail)
{
    fprintf(stderr, "%s, failing call %d%s (%s): %s: %s\n", trial->job->steps[trial->step].name,
            trial->nth, trial->lasting ? " and all later ones" : "", trial->failed, problem,
            detail);
    trial->problems++;
}

static void expect_state(struct trial *trial, const char *expected, const char *problem)
{
    char *state = describe(trial->job);
    if (strcmp(state, expected) != 0)
        complain(trial, problem, state);
    free(state);
}

static void attempt(struct trial *trial)
{
    const struct step *step = &trial->job->steps[trial->step];
    begin(trial->job, trial->step);
    char *why = NULL;
    faults_arm(trial->nth, trial->lasting);
    enum plugreg_status status = step->run(&why);
    trial->failed = faults_disarm();
    if (status != step->expected) {
        /* A step that fails anyway may lose the detail of why. */
        if (!status || (!step->expected && status != PLUGREG_NO_MEMORY && status != PLUGREG_SYSTEM))
            complain(trial, plugreg_status_name(status), why);
        if (!why && !trial->lasting)
            complain(trial, "no message", plugreg_status_name(status));
        expect_state(trial, trial->before, "a failure changed the state");
        if ((status = step->run(NULL)) != step->expected)
            complain(trial, "the second try failed", plugreg_status_name(status));
    }
    free(why);
    expect_state(trial, trial->after, "the effect is wrong");
    end(trial->job);
}

static void attempt_without_leaks(struct trial *trial)
{
    for (int round = 1, problems = trial->problems; trial->problems == problems; round++) {
        size_t descriptors = count_descriptors(), copies = count_copies();
        size_t heap = heap_in_use();
        attempt(trial);
        bool heap_grew = heap_in_use() > heap;
        if (!heap_grew && count_descriptors() <= descriptors && count_copies() <= copies)
            return;
        if (round == LEAK_ROUNDS)
            complain(trial, "it leaks", heap_grew ? "memory" : "a descriptor or a mapping");
    }
}

static char *state_after(const struct job *job, size_t steps)
{
    begin(job, steps);
    char *state = describe(job);
    end(job);
    return state;
}

void walk(const struct job *job)
{
    plugreg_set_process_logger(&(struct plugreg_logger){.write = discard});
    struct trial trial = {.job = job};
    int faults = 0;
    for (; trial.step < job->count; trial.step++) {
        char *before = state_after(job, trial.step), *after = state_after(job, trial.step + 1);
        trial.before = before;
        trial.after = after;
        for (int lasting = 0; lasting < 2; lasting++) {
            trial.lasting = lasting;
            trial.nth = 0;
            do {
                trial.nth++;
                attempt_without_leaks(&trial);
            } while (trial.failed);
            faults += trial.nth - 1;
        }
        free(before);
        free(after);
    }
    printf("%d faults in %zu steps\n", faults, job->count);
    assert_true(faults > (int)job->count);
    assert_int_equal(trial.problems, 0);
}
