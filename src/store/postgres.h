/* What the files of the PostgreSQL driver share. */
#pragma once

#include "store/sql.h"

/* The SQLSTATE of a write from an earlier epoch. */
#define POSTGRES_DEPOSED "BE001"

/* Each is one statement. The first sets up a session, and the second makes version 1. */
extern const char postgres_session[];
extern const char postgres_schema[];
extern const char postgres_lock_schema[];
extern const char *const postgres_texts[SQL_STATEMENTS];

/* The address without its password; NULL if it is malformed, or libpq cannot be loaded. */
char *postgres_describe(const char *location, struct error *err);
