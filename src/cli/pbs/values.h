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

/* Adds the pieces between `separators`, less their quotes and leading blanks; empty ones are left
 * out. A backslash protects a separator or a quote. */
bool list_split(const char *text, const char *separators, struct strings *items, struct error *err);
/* Cuts NAME=VALUE in place, without blanks at the cut or the end. NULL if it has no value. */
char *pair_cut(char *pair);
/* The names in a list of NAME=VALUE that start with `prefix`, less that. The caller frees them. */
struct strings pair_names(const struct strings *pairs, const char *prefix);
