/* Programs that the server starts and does not wait for. Starting one copies none of the server's
 * memory, so it takes no longer on a large cluster. */
#pragma once

#include <uv.h>

#include "base/error.h"
#include "base/text.h"

struct chore {
    pid_t pid;
    int64_t deadline; /* on the steady clock */
};

struct chores {
    VEC_FIELDS(struct chore);
    uv_timer_t timer;
    /* With the status that wait() gives. One that is late ends by KILL. May be NULL. */
    void (*on_end)(struct chores *chores, int status);
};

void chores_init(struct chores *chores, uv_loop_t *loop, void (*on_end)(struct chores *, int));
/* `words` ends in NULL. `input` may be NULL. Standard error is the server's log. */
bool chores_start(struct chores *chores, const char *const *words, const char *input,
                  int64_t seconds, struct error *err);
/* Collects those that have ended. The timer does this too. */
void chores_check(struct chores *chores);
/* Kills those that are left. */
void chores_close(struct chores *chores);
