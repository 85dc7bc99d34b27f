/* Where a job's output goes: from what -o and -e say to a pattern (model/pattern.h), and back. */
#pragma once

#include "model/job.h"

enum stream { STREAM_OUTPUT, STREAM_ERROR };

/* `given` is the option's value, or NULL for the default name. A relative one is in `folder`. */
char *output_path_make(const struct job *job, enum stream stream, const char *given,
                       const char *folder);
/* HOST:PATH, as qstat shows it. */
void output_path_format(const struct job *job, const char *pattern, const char *server,
                        struct buf *out);
/* The HOST of HOST:PATH, which the caller frees; NULL if there is none, or it is this one. */
char *output_path_host(const char *given);
