/* Reading a large table on a second thread, while the caller's takes in the rows. */
#pragma once

#include "store/sql.h"

/* It must not use the store. After a failure it is called no more. */
typedef bool take_body(void *context, const char *body, size_t size, struct error *err);

/* Runs a statement that has no parameters and one column of bytes. False if `take` failed; a
 * failure of the store itself is left for sql_outcome(). */
bool read_ahead(struct store *store, enum statement statement, take_body *take, void *context,
                struct error *err);
