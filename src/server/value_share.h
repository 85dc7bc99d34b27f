/* Copying a set of values between a shelf and a store. Both calls block. */
#pragma once

#include "store/sets.h"

bool set_to_store(const char *shelf, const char *key, struct store *store, struct error *err);
/* Does nothing if the shelf has it. */
bool set_to_shelf(struct store *store, const char *key, const char *shelf, struct error *err);
