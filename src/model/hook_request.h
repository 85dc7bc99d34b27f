/* What an admin asks about hooks, and the answer. */
#pragma once

#include "model/hook.h"

#define PROLOG_HOOK "Prolog"
#define EPILOG_HOOK "Epilog"

/* The values are sent: add new ones at the end. */
enum hook_verb {
    /* For REQUEST_CHANGE_HOOK, whose dry_run only checks a script. */
    HOOK_CREATE,        /* name, edits */
    HOOK_SET,           /* name, edits */
    HOOK_DELETE,        /* name */
    HOOK_IMPORT_SCRIPT, /* name, file, kind, edits, may_create -> replaced */
    HOOK_IMPORT_CONFIG, /* name, file -> replaced */
    /* For REQUEST_READ_HOOKS. */
    HOOK_LIST, /* name or NULL, with_files -> hooks, stats */
    /* name, event, and the request's one target or else its job -> hooks, results. A `file` of
     * that `kind` stands in for the hook's script. */
    HOOK_TEST,
};

struct hook_request {
    enum hook_verb verb;
    char *name;
    struct edits edits;
    struct hook_file file; /* the server sets its hash */
    enum hook_kind kind;
    bool may_create;
    bool with_files;
    enum hook_event event;
};

struct hook_requests {
    VEC_FIELDS(struct hook_request);
};

struct hook_reply {
    struct hooks hooks;
    struct hook_stats stats;
    struct hook_results results;
    bool replaced;
};

extern const struct schema hook_request_schema;
extern const struct schema hook_reply_schema;
