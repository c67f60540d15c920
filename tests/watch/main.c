/* Watches of plugins and of settings. */
#include "tests/watch/fixture.h"

int main(int argc, char **argv)
{
    (void)argc;
    static const struct scenario *const groups[] = {content_scenarios,     deployment_scenarios,
                                                    environment_scenarios, retry_scenarios,
                                                    settings_scenarios,    thread_scenarios};
    static struct scenario all[64];
    size_t count = 0;
    for (size_t i = 0; i < COUNT(groups); i++)
        for (const struct scenario *next = groups[i]; next->name; next++) {
            assert_true(count < COUNT(all));
            all[count++] = *next;
        }
    return scenarios_run_side_by_side(all, count, argv);
}
