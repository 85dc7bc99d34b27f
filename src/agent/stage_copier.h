/* The process that does a run's copies in, or its copies out, as the job's owner. It may be killed
 * at any moment, so it tells the shepherd through a journal: entries that each start with their
 * kind and end in a NUL. */
#pragma once

#include "agent/launch.h"

enum copy_note {
    JOURNAL_BEGUN =
        'B', /* a copy has: what to say if it never ends, with a newline for the cause */
    JOURNAL_FAULT = 'F',
    JOURNAL_MADE = 'M',   /* INODE PATH: something that was staged in, and was not there before */
    JOURNAL_FOLDER = 'W', /* the working folder's path */
    JOURNAL_KEPT = 'K',   /* the working folder has files that must not be lost */
    JOURNAL_DONE = 'D',   /* every copy has been tried */
};

struct copier_task {
    const struct launch *launch;
    enum copy_purpose purpose; /* of `files` */
    struct copies files;
    struct copies output;
    const struct buf *earlier; /* the stage-in's journal, if what it made is to be removed */
    int journal;
};

_Noreturn void copier_run(const struct copier_task *task);

#define JOURNAL_EACH(entry, journal) \
    for (const char *(entry) = buf_text(journal); (entry) < buf_text(journal) + (journal)->size; \
         (entry) += strlen(entry) + 1)
