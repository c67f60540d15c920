/* Pins that outlive their section, their operation and often their thread. */
#include "tests/torture/torture.h"

static struct held *mailboxes[8];

static bool swap_and_unpin(struct held **mailbox, struct held *next)
{
    struct held *held = __atomic_exchange_n(mailbox, next, __ATOMIC_ACQ_REL);
    if (!held)
        return false;
    dawdle();
    REQUIRE(life_use(held->life) == held->version, "something pinned was closed");
    held->unpin(held->pinned);
    free(held);
    return true;
}

void hand_over(struct held held)
{
    struct held *copy = malloc(sizeof *copy);
    REQUIRE(copy, "out of memory");
    *copy = held;
    copy->version = life_use(held.life);
    swap_and_unpin(&ANY_OF(mailboxes), copy);
}

static bool unpin_for_another_thread(void)
{
    return swap_and_unpin(&ANY_OF(mailboxes), NULL);
}

void drop_handed_pins(void)
{
    for (size_t i = 0; i < COUNT(mailboxes); i++)
        swap_and_unpin(&mailboxes[i], NULL);
}

static struct operation operations[] = {OPERATION(unpin_for_another_thread, READ, 1),
                                        OPERATIONS_END};
const struct subject holding = {operations, NULL, drop_handed_pins};
