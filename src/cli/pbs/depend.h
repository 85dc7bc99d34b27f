/* Dependencies as -W depend= writes them: afterok:12:13[],afterany:14[2].server,on:2. */
#pragma once

#include "model/job.h"

/* Replaces `depend`; empty text leaves none. The servers that the ids name go to `servers`. */
bool depend_parse(const char *text, struct dependencies *depend, struct strings *servers,
                  struct error *err);
/* Refuses ids from another cluster, which must not be taken for ours of the same number. */
bool depend_check_servers(const struct strings *servers, const char *server, struct error *err);

/* What the job still waits for, then as before* who waits for it. Asks the server about the latter.
 */
void depend_format(const struct job *job, const char *server, struct buf *out);
/* Whether PBS would show a system hold for them. */
bool depend_holds(const struct job *job);
