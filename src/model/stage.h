/* Copying a job's files to and from its first node: what is copied, and what the two ends say.
 *
 * The near end runs on the node and the far end on the host that has the file, both as the job's
 * owner. Each connects to its own host's socket, like any command.
 *
 *   near: CALL -> the server checks it, and has that host start a far end
 *   far:  ANSWER -> the server pairs the two, and passes the CALL on
 *
 * From then on they take turns, one message each, so the server holds at most one for a copy. The
 * far end opens with a REPLY, and so does a near end that is to receive. The sender then leads:
 * BEGIN; FOLDER, LINK, or FILE and its DATA, for each entry; END. Each gets a REPLY. */
#pragma once

#include "model/job.h"

enum { COPY_PIECE = 1 << 20 };

enum copy_purpose { COPY_STAGE_IN, COPY_STAGE_OUT, COPY_OUTPUT };

/* A relative path starts from the job's working folder, or on `host` from the owner's home. */
struct copy {
    char *path; /* on the node */
    char *host;
    char *far_path;
};

struct copies {
    VEC_FIELDS(struct copy);
};

/* The site's settings, as a launch order carries them. */
struct copy_rules {
    char *command;   /* for other hosts, in place of Berth's own links */
    int64_t timeout; /* for all of a run's copies in, and again for all its copies out */
    bool unshared;   /* the node has no file system in common with where the output goes */
};

/* The values of these enums are sent: add new ones at the end. */

enum copy_kind {
    COPY_REPLY,  /* error; to BEGIN, landing; to FILE, path, its name to be, and offset */
    COPY_CALL,   /* job_id, run, host, purpose, path, appends, landing */
    COPY_ANSWER, /* ticket */
    COPY_BEGIN,  /* count: of the files and folders that match */
    COPY_FOLDER, /* path, mode; at the top, draft: a file to keep in it meanwhile */
    COPY_LINK,   /* path, bytes: its target */
    COPY_FILE,   /* path, mode, modified, draft: what to call it until it is whole */
    COPY_DATA,   /* bytes, last */
    COPY_DROP,   /* the draft */
    COPY_END,    /* error: the first, if anything was not copied */
    COPY_BROKEN, /* error: the copy cannot go on. The server may say this too. */
};

/* Whether what is sent takes the destination's name, or goes inside it. The first attempt decides,
 * since it may leave a folder there that would mislead the next. */
enum landing { LANDING_UNDECIDED, LANDING_AS, LANDING_INSIDE };

struct copy_message {
    enum copy_kind kind;
    int64_t job_id;
    int64_t run;
    char *host;
    enum copy_purpose purpose;
    bool appends;
    enum landing landing;
    int64_t ticket;
    int64_t count;
    char *path;
    char *draft;
    int64_t mode;
    int64_t modified;
    struct buf bytes;
    bool last;
    /* Where a file is appended. A FILE that `resumes` was sent before, and the reply then gave
     * this. */
    int64_t offset;
    bool resumes;
    struct error error;
};

extern const struct schema copy_rules_schema;
extern const struct schema copy_message_schema;

/* Appends those of PATH@HOST:FAR_PATH[,...]. `text` may be NULL. */
bool copies_parse(const char *text, struct copies *copies, struct error *err);
bool copies_check(const char *text, struct error *err);
void copies_free(struct copies *copies);
/* Whether the two are equal, or one is the other with a domain added. */
bool copy_same_host(const char *a, const char *b);
