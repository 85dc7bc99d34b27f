/* What pbs_rsub, pbs_ralter, pbs_rstat and pbs_rdel share: options, ids, errors and reports. */
#pragma once

#include <jansson.h>

#include "cli/pbs/usage.h"
#include "model/request.h"

/* The options of pbs_rsub and pbs_ralter. Most go straight into the request. */
struct reservation_draft {
    struct request request;
    struct strings resources; /* see resource_list.h */
    struct strings no_effect;
    struct strings hosts; /* these two as written */
    struct strings except;
    char *server;
    bool waits;       /* -I */
    bool names_hosts; /* --hosts */
};

extern const struct option_table rsub_options;
extern const struct option_table ralter_options;

/* Once the options are read: turns -l into a demand and a duration. `old` may be NULL. */
bool reservation_draft_resources(struct reservation_draft *draft, const struct reservation *old,
                                 struct error *err);
void reservation_draft_free(struct reservation_draft *draft);

/* Gives maintenance the hosts that `words` name, less those that `except` names. */
bool reservation_set_hosts(struct reservation *reservation, const struct strings *words,
                           const struct strings *except, const struct reply *cluster,
                           struct error *err);

/* Starts a request about R12, R12.server or a name. False if it is another server's. */
bool reservation_request(struct request *request, enum request_kind kind, const char *id,
                         const char *server, struct error *err);
/* R12.server, or nothing if the job is in none. The object `known` keeps the server's answers. */
void reservation_id_of_job(const struct job *job, json_t *known, struct buf *out);
/* Prints PBS's words for it and then the cause, and returns the exit status. */
int reservation_report(const struct error *err, const char *object);
/* Tells what the draft hits, or why it was refused, and returns the exit status. */
int reservation_conclude(const struct reservation_draft *draft, const struct reply *reply);
