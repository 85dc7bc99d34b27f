/* The state machine. An event goes in, with the time, and effects come out. It reads no clock,
 * opens no file and draws no random number, so a server and a simulation run the same code.
 *
 * A driver delivers every event that is ready, then one EVENT_SCHEDULE. It must store all the
 * records that came out up to the end of that event, atomically, before it sends any reply or order
 * that came out in that time; and it must send those in order. */
#pragma once

#include "model/order.h"
#include "model/request.h"

/* The reply to a change, kept so that a retry gets the same answer and changes nothing. */
struct receipt {
    int64_t number;
    int64_t uid;
    char *key;
    int64_t issued;
    int64_t job_id;
    struct failures failures;
};

/* The values are stored: add new ones at the end. */
enum record_kind {
    RECORD_SETTINGS,
    RECORD_RESOURCE,
    RECORD_QUEUE,
    RECORD_NODE,
    RECORD_JOB,
    RECORD_RECEIPT,
    RECORD_QOS,
    RECORD_ACCOUNT,
    RECORD_USER,
    RECORD_BALANCE,
    RECORD_USAGE, /* is not loaded: a listing has it read into `history` */
    RECORD_HOOK,
    RECORD_RESERVATION,
    RECORD_ROLL,
    RECORD_STEP, /* is loaded only while it is unfinished */
    RECORD_AUTHORITY,
    RECORD_TOKEN,
    RECORD_CREDENTIAL,
    RECORD_JOURNAL,
    RECORD_API_TOKEN,
};
extern const struct schema *const record_schemas[];

enum { HISTORY_PAGE = 500 }; /* a listing of targets takes this many at a time, by id */

/* Finished jobs leave the core, so the driver reads those that a request is about: its targets
 * and the jobs that it depends on, or for a listing the next ones that match its filter. */
struct history {
    struct jobs jobs;        /* in order of id */
    int64_t more_after;      /* if not 0, a listing has not looked past this id */
    struct usage_rows usage; /* the first ACCOUNT_PAGE in account_query_range() */
    struct steps steps; /* the first STEP_PAGE finished ones that a request is about, in order */
};

enum event_kind {
    EVENT_REQUEST,    /* link, caller, request, history, store_is_full */
    EVENT_REPORT,     /* link, caller, report */
    EVENT_HANGUP,     /* link, was_cut */
    EVENT_STORED,     /* serial: all up to it is on disk; more_to_prune, micros */
    EVENT_SCHEDULE,   /* also the answer to core_next_wake() */
    EVENT_HOOK_RAN,   /* hook_result: of one hook on the server */
    EVENT_HOOKS_DONE, /* hook_result: the answer to an EFFECT_HOOK, with the edits of all */
    EVENT_TICK,       /* jump: a second has passed in which this server led and was not stopped */
    EVENT_FENCED,     /* node, fault: the answer to an EFFECT_FENCE */
};

struct event {
    enum event_kind kind;
    int64_t now;
    int64_t link; /* names a connection: from 1, in the order that they were made */
    const struct identity *caller;
    const struct request *request; /* in a submit, the driver sets the job's two hashes */
    const struct history *history;
    bool store_is_full;
    bool was_cut; /* by the loss of a relay, so the command may be back */
    const struct report *report;
    int64_t serial;
    bool more_to_prune;
    const struct hook_result *hook_result;
    const struct verdicts
        *verdicts; /* on a request, if hooks have seen it: see core/hook_driver.h */
    int64_t jump;  /* seconds by which the date has just been set forward; `now` includes them */
    const char *node;
    const char *fault; /* NULL for success */
    int64_t awaited;   /* the job that a link which has hung up may be waiting for */
    int64_t micros;    /* that a write took */
};

/* What has just happened to a job, for accounting and hooks. */
enum news {
    NEWS_QUEUED,
    NEWS_STARTED,
    NEWS_RUN_ENDED,   /* every node has cleaned up; `run` is whole, and says if a requeue follows */
    NEWS_FINISHED,    /* also of a job that never ran, and of an array */
    NEWS_INCIDENT,    /* the last of its incidents */
    NEWS_CANCELLING,  /* `by` has asked for that */
    NEWS_ALTERED,     /* `by` has set the attributes in `changed` */
    NEWS_ARRAY_BEGAN, /* its first task has started */
    NEWS_WARNING,     /* its time is running out; or, while it waits, a dependency has failed */
    NEWS_SHRINKING,   /* it is about to give up nodes; INCIDENT_SHRUNK follows */
};

enum effect_kind {
    EFFECT_SAVE,       /* record, object, serial */
    EFFECT_DELETE,     /* record, object; for a receipt, all before it too */
    EFFECT_KEEP_FILES, /* files_of, object: its struct job_files */
    EFFECT_PRUNE,      /* before: drop some of the jobs that finished earlier */
    EFFECT_REPLY,      /* link, object; and the driver adds the files of `files_of` */
    EFFECT_ORDER,      /* the same */
    EFFECT_LOG,        /* object: a line of text */
    EFFECT_NEWS, /* news, object: the job. Like a reply, it is true only once its batch is stored.
                  */
    EFFECT_RESERVATION, /* reservation_news, object: the reservation; otherwise as EFFECT_NEWS */
    EFFECT_HOOK,        /* object: a struct occasion; only while some hook has its event */
    EFFECT_FENCE, /* object: a node's name. Once the batch is stored, run node_fence_program. */
};

/* What it points to is lent for the call. */
struct effect {
    enum effect_kind kind;
    enum record_kind record;
    const void *object;
    int64_t serial;
    int64_t before;
    int64_t link;
    const struct job *files_of;
    enum news news;
    enum reservation_news reservation_news;
    int64_t now;                     /* of news */
    const struct settings *settings; /* these two come with all news */
    const struct resource_defs *resources;
    const struct identity *by;
    const struct strings *changed;
    const struct reservation *reservation; /* of a job's news: the one that it is in, or NULL */
};

/* About 2 ms; see sched/planning.h. */
enum { SERVER_SLICE = 20000 };

struct core_options {
    const char *host;      /* names the server, unless its store already does */
    int64_t owner;         /* the uid that the server runs as */
    bool closing;          /* start as if REQUEST_CLOSE had come */
    bool keeps_no_history; /* so it never wakes only to prune */
    void (*emit)(void *context, const struct effect *effect);
    void *context;
    /* If the rule has no end, appends up to `most` of the starts after those that it has. The core
     * knows no zone. May be NULL. */
    void (*recur)(const struct reservation *reservation, size_t most, struct ints *starts);
    size_t most_awake; /* of the jobs that could be dormant; 0 for the usual. See core/dormant.h. */
    int64_t feed_from; /* see model/event_feed.h; with 0, no events are kept */
    int64_t slice;     /* the work of one turn; 0 for no bound, so that it is never busy */
    bool is_system;    /* the owner is not root, but its agents are: see base/system_user.h */
    const char *store_fault; /* if set, why the store cannot be written: it only answers queries */
};

struct core *core_new(const struct core_options *options, int64_t now);
/* Takes over what a stored object owns. Give the records in the order of their kinds. False if it
 * refers to something that is missing. */
bool core_load(struct core *core, enum record_kind kind, void *object);
/* The same for a job as it is stored, which is far quicker. Give them in order of id. */
bool core_load_job(struct core *core, const void *record, size_t size, struct error *err);
/* After the last record. With none at all, the cluster gets its first queue. */
void core_start(struct core *core, int64_t last_job_id);
void core_free(struct core *core);

void core_step(struct core *core, const struct event *event);
/* When the core wants an EVENT_SCHEDULE even if nothing happens. */
int64_t core_next_wake(const struct core *core);
/* Whether it has left work for the next EVENT_SCHEDULE, which should come once other events have
 * had their turn. */
bool core_is_behind(const struct core *core);
