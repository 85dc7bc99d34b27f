/* Which kind of file a text is. Its name is no guide, since sites save these under any. */
#pragma once

enum format {
    FORMAT_SACCTMGR,
    FORMAT_QMGR,
    FORMAT_SCHED_CONFIG,
    FORMAT_DEDICATED_TIME,
    FORMAT_PBS_SHARES,
    FORMAT_SSHARE,
    FORMAT_SLURM,
    FORMAT_EMPTY, /* it has only comments */
    FORMAT_UNKNOWN,
};

/* By the first line that is of some kind, so that a bad line before it is named as such. */
enum format format_of(const char *text);
