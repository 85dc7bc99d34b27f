/* The server's stored values: taking them out of requests, handing them out, and collecting those
 * that no job has. They lie on a shelf (values/shelf.h) beside the store, and the core sees only
 * the hash of a job's set.
 *
 * A set is synced before the core hears of it, and pinned from before it appears until its request
 * is answered, by when the store names it or never will. A sweep removes what is neither pinned nor
 * named, so a crash leaves at worst a set for the next sweep.
 *
 * A shared store holds each set too, from before the core hears of it. The shelf is then a cache,
 * which every server's sweep fills with the sets that jobs have. */
#pragma once

#include "model/hook.h"
#include "model/request.h"
#include "wire/transfer.h"

struct daemon;
struct values;

bool values_open(struct daemon *daemon, struct error *err);
/* For a new leader, which may lack sets that the last one took in. */
void values_refresh(struct values *values);
/* Waits for the work under way. Call it once the engine has closed. */
void values_close(struct values *values);

/* The folder of the job's set, for a hook; NULL if it has none. */
char *values_path(const struct values *values, const struct job *job);

/* Takes a piece that comes ahead of a request. True if the link must pause until peers_resume(). A
 * value that is refused is reported with the request. */
bool values_receive(struct values *values, int64_t link, const struct identity *caller,
                    const struct piece *piece);

/* Whether that pause lasts. A thread then has what the link's next message would add to. */
bool values_are_storing(struct values *values, int64_t link);

/* `request` is lent. If `err` is not NULL, the request must be refused with it. */
typedef void values_done(void *context, struct request *request, const struct error *err);

/* Moves the long strings of a submit or an alter into a set. Each takes what `request` owns, and
 * calls `done` once, perhaps before it returns. The first is for a request as it came from a
 * command, and the second for one that hooks have changed since. */
void values_admit(struct values *values, int64_t link, const struct identity *caller,
                  struct request *request, values_done *done, void *context);
void values_intake(struct values *values, int64_t link, const struct identity *caller,
                   struct request *request, values_done *done, void *context);

typedef void edits_done(void *context, const struct error *err);

/* The same for a hook's edits to a job that exists, whose stored values are `base`. The edits are
 * changed in place, and must last until `done`, which may come at once. If the values cannot be
 * stored, the edits stay as they were, and `err` says why. */
void values_intake_edits(struct values *values, const struct stored_values *base,
                         struct job_edits *edits, edits_done *done, void *context);

/* The link's request has been answered, or never will be. */
void values_release(struct values *values, int64_t link);
void values_hang_up(struct values *values, int64_t link);

/* Takes over a connection that has opened with this fetch, and what the fetch owns. */
void values_serve(struct values *values, int fd, const struct identity *caller,
                  struct fetch *fetch);
