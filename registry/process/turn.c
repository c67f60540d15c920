#include "registry/base/failure.h"
#include "registry/process/first_use.h"

#include <plugreg/turn.h>

enum plugreg_status plugreg_take_turn(const void *object, enum plugreg_turn kind,
                                      enum plugreg_status (*work)(void *user, char **why),
                                      void *user, char **why)
{
    if (!work)
        return fail_null(why, __func__);
    struct first_use_turn turn;
    writer_lock();
    bool taken = first_use_begin_locked(&turn, object, NULL);
    if (taken && kind == PLUGREG_TURN_HOOK)
        turn.hooks++;
    writer_unlock();
    if (!taken)
        return plugreg_fail(why, PLUGREG_WOULD_DEADLOCK,
                            "a constructor or hook asked for what this thread is still setting up");
    enum plugreg_status status = work(user, why);
    writer_lock();
    first_use_end_locked(&turn);
    writer_unlock();
    return status;
}
