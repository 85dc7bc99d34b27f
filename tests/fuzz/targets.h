/* The fuzz targets. Each takes any bytes, and must neither crash, leak nor take long. A target's
 * corpus is corpus/NAME: one input to a line, with \xNN for a newline, a backslash or any byte that
 * is not text. */
#pragma once

#include <stdlib.h>

#include "base/error.h"
#include "base/text.h"

/* A NUL follows the input. */
typedef void fuzz_target(const struct buf *input);

fuzz_target fuzz_wire, fuzz_server, fuzz_pmi;                 /* messages.c, server.c */
fuzz_target fuzz_sbatch, fuzz_qsub, fuzz_select;              /* directives.c */
fuzz_target fuzz_hosts, fuzz_units, fuzz_formula, fuzz_lists; /* values.c */
fuzz_target fuzz_qmgr, fuzz_import, fuzz_swf;                 /* files.c */
fuzz_target fuzz_words, fuzz_settings, fuzz_verdict;          /* words.c, settings.c, verdicts.c */

struct target {
    const char *name;
    fuzz_target *run;
};

/* Ends in a row with no name. */
extern const struct target targets[];

/* Keeps the targets from any real cluster. */
void targets_prepare(void);
/* Whether to pass over an input that seems to name thousands of hosts, each of which costs as much
 * as a usual input. A few are let through, to reach the limits. */
bool is_crowded(const struct buf *input);

#define REQUIRE(condition) ((condition) ? (void)0 : abort())
