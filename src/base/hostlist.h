/* The one host-list syntax of every command: node[1-4,7],gpu[08-10],r[1-2]n[1-2],login. */
#pragma once

#include "base/error.h"
#include "base/limits.h"
#include "base/text.h"

/* Appends each host in the order written, repeats too. Commas or white space separate. */
bool hostlist_expand(const char *text, struct strings *hosts, struct error *err);
/* Folds neighbours into ranges, keeping their order. */
void hostlist_format(const struct strings *hosts, struct buf *out);

/* Orders numbers by value: node2 comes before node10. */
int host_compare(const char *a, const char *b);
void hostlist_sort(struct strings *hosts);
void hostlist_sort_unique(struct strings *hosts);
bool hostlist_sorted_has(const struct strings *hosts, const char *name);

/* Letters, digits, '-', '_' and '.', starting with a letter or digit. */
bool host_name_is_valid(const char *name);
