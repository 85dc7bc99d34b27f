/* PMI-1's keys and values, as one node knows them. Nothing here does I/O. */
#pragma once

#include "base/text.h"
#include "base/tree.h"

/* These count a final NUL. */
enum { PMI1_KEY_LIMIT = 64, PMI1_VALUE_LIMIT = 1024 };

struct pmi1_store {
    struct tree entries;
    struct buf fresh; /* what other nodes are yet to get: a NUL follows each key and value */
};

/* Initialises the store, with PMI_process_mapping if ranks with these homes can be so described. */
void pmi1_store_init(struct pmi1_store *store, const struct ints *homes);
void pmi1_store_free(struct pmi1_store *store);

/* False if either is too long, or too much is fresh. */
bool pmi1_store_put(struct pmi1_store *store, const char *key, const char *value);
const char *pmi1_store_get(const struct pmi1_store *store, const char *key);
/* Takes what was `fresh` on any number of nodes. */
void pmi1_store_merge(struct pmi1_store *store, const char *bytes, size_t size);
