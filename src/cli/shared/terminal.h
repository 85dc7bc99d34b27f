/* The user's terminal, on standard input, while a remote one stands in for it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* False if there is no terminal. */
bool terminal_size(int64_t *rows, int64_t *columns);
/* Whether reading it now would stop this process, which is in the background. */
bool terminal_is_elsewhere(void);

/* Remembers its settings, for terminal_restore(). */
void terminal_save(void);
/* Passes every key on as it is typed, Ctrl-C too, and prints output as it comes. */
void terminal_make_raw(void);
bool terminal_is_raw(void);
/* Does nothing unless the settings were saved. */
void terminal_restore(void);

/* Takes it back from the process group of a child that has ended, if that still has it. */
void terminal_reclaim(int group);
