/* A function that runs on a stack of its own, and only between fiber_resume() and its next pause.
 * It stands for a process, so what it allocates is not counted as leaked. */
#pragma once

#include <stdbool.h>

struct fiber *fiber_new(void (*run)(void *argument), void *argument);
/* False once it has ended. */
bool fiber_resume(struct fiber *fiber);
/* At any pause, as a kill would. Takes NULL. */
void fiber_free(struct fiber *fiber);

/* The argument of the one that is running; NULL if none is. */
void *fiber_argument(void);
void fiber_pause(void);
_Noreturn void fiber_end(void);
