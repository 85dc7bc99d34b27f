/* The small notations of PBS: hold and mail letters, dates, and lists with quotes in them.
 * Parsers fail with ERR_USAGE. */
#pragma once

#include "base/error.h"
#include "base/text.h"

/* Letters from uos, or n for none. */
bool holds_parse(const char *text, unsigned *holds, struct error *err);
void holds_format(unsigned holds, struct buf *out);

/* Letters from abej, or n for none. */
bool mail_parse(const char *text, unsigned *events, struct error *err);
void mail_format(unsigned events, struct buf *out);

/* [[[[CC]YY]MM]DD]hhmm[.SS], in local time. What is left out is chosen so that it is not past. */
bool pbs_date_parse(const char *text, int64_t now, int64_t *when, struct error *err);
/* Fri Dec 25 11:28:21 2026 */
void pbs_date_format(int64_t when, struct buf *out);
/* Fri Dec 25 at 11:28 */
void pbs_date_format_brief(int64_t when, struct buf *out);

/* 1.5gb, or 4mw in words of 8 bytes, as a whole number of the units that base/units.h reads. Any
 * other text comes back as it is. The caller frees it. */
char *size_made_whole(const char *text);

/* The NAME of NAME@HOST,NAME...: the one with no host, or else the first. The caller frees it.
 * *varies says whether some host has another. */
char *per_host_choose(const char *list, bool *varies);

/* Adds the pieces between `separators`, less their quotes and leading blanks; empty ones are left
 * out. A backslash protects a separator or a quote. */
bool list_split(const char *text, const char *separators, struct strings *items, struct error *err);
/* Cuts NAME=VALUE in place, without blanks at the cut or the end. NULL if it has no value. */
char *pair_cut(char *pair);
/* Sets PREFIXNAME=VALUE in a job's spellings. */
void spelling_set(struct strings *spellings, const char *prefix, const char *name,
                  const char *value);
/* The names in a list of NAME=VALUE that start with `prefix`, less that. The caller frees them. */
struct strings pair_names(const struct strings *pairs, const char *prefix);
