/* NCCL's scenarios that outlast a limit. They run in lifecycle.patience, beside all the others. */
#ifndef TESTS_NCCL_PATIENCE_H
#define TESTS_NCCL_PATIENCE_H

void nccl_serial_admits_wait_for_a_slow_one(void);
void nccl_acquires_wait_for_a_slow_constructor(void);
void nccl_constructor_gives_up_on_an_admit_and_holds_nothing_against_it(void);
void nccl_release_that_gives_up_on_its_turn_keeps_its_hold(void);
void nccl_adapter_outlives_an_init_hook_that_outlasts_its_destroy(void);
void nccl_candidate_waits_for_the_slow_fini_of_another(void);

#endif
