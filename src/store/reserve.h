/* Room that is kept for an SQLite store: a file beside it, which shrinks when a write finds the
 * disk full. Counting free blocks would not do, since any other program may take those. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Each takes the database's path. */

/* Grows it as far as there is room. Returns the room to spare beyond it, which is negative if
 * room is short. */
int64_t reserve_fill(const char *database);
/* Frees a slice, if it has one. Its last few are kept for opening the store, so that queries work.
 */
bool reserve_draw(const char *database, bool to_open);
/* Whether storing `needed` bytes of new work could eat into it. `spare` bytes are unused within the
 * database. */
bool reserve_is_at_risk(const char *database, int64_t spare, size_t needed);
