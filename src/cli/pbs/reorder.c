/* qmove and qorder: give a waiting job another queue, or another place in line. */

#include <stdlib.h>
#include <string.h>

#include "cli/pbs/commands.h"
#include "cli/pbs/errors.h"
#include "cli/pbs/job_id.h"
#include "cli/pbs/targets.h"
#include "cli/shared/client.h"

const struct manual qmove_manual = {
    "destination job_identifier...",
    "Moves waiting jobs or whole arrays to another queue, given as [QUEUE][@SERVER].",
    "qmove long 12",
    .differences =
        (const char *const[]){
            "A moved job starts at once if it can, since the scheduler acts on each change.",
            "Jobs do not move to other servers: submit them there.", NULL},
};
const struct manual qorder_manual = {
    "job_identifier job_identifier",
    "Exchanges the places in line of two waiting jobs.",
    "qorder 12 15",
};

/* Altering an array would move its waiting tasks, and leave behind those that run. */
static bool check_movable(const struct job_ref *ref, struct error *err)
{
    struct reply reply;
    if (ref->tasks)
        return FAIL(err, ERR_JOB_STATE, "a task cannot be moved alone: move its whole array");
    const struct job *job = client_get_job(ref->id, &reply) ? reply.jobs.items : NULL;
    bool runs =
        job && (job->state == JOB_RUNNING || job->state == JOB_ENDING || job->array.started);
    reply_free(&reply);
    return !runs || FAIL(err, ERR_JOB_STATE, "it is running: hold it and requeue it first");
}

/* To [QUEUE][@SERVER], where no queue means the default one. */
static void move(const char *destination, struct targets *targets)
{
    struct request request;
    struct error err;
    const char *at = strchrnul(destination, '@');
    if (*at && !server_check(at + 1, targets->server, &err)) {
        targets->status = pbs_report(&err, NULL);
        return;
    }
    request_init(&request, REQUEST_ALTER);
    request.job.queue = at > destination ? mem_copy(destination, (size_t)(at - destination)) : NULL;
    strings_add(&request.changed, "queue");
    for (size_t i = 0; i < targets->refs.count; i++) {
        if (check_movable(&targets->refs.items[i], &err))
            targets_send(&request, targets, i, 1);
        else
            targets_fail(targets, i, &err);
    }
    request_free(&request);
}

int qmove_main(int argc, char **argv)
{
    static const struct syntax syntax = {&qmove_manual, OPTIONS_ANYWHERE, EXIT_USAGE};
    struct command_line line = {0};
    struct targets targets = {0};
    if (usage_scan(&syntax, argc, argv, &line, &targets.status))
        targets_find_after_first(&syntax, &line.operands, &targets);
    if (targets.refs.count)
        move(line.operands.items[0], &targets);
    targets_free(&targets);
    command_line_free(&line);
    return targets.status;
}

static void swap(struct targets *targets)
{
    struct request request;
    struct reply reply;
    request_init(&request, REQUEST_SWAP);
    request.targets = targets->refs;
    if (!client_call(&request, &reply)) {
        char *both = text_format("%s or %s", targets->names.items[0], targets->names.items[1]);
        targets->status = pbs_report(&reply.error, both);
        free(both);
    }
    request.targets = (struct job_refs){0};
    request_free(&request);
    reply_free(&reply);
}

int qorder_main(int argc, char **argv)
{
    static const struct syntax syntax = {&qorder_manual, OPTIONS_ANYWHERE, EXIT_USAGE};
    struct command_line line = {0};
    struct targets targets = {0};
    if (usage_scan(&syntax, argc, argv, &line, &targets.status)) {
        if (line.operands.count == 2)
            targets_find(&syntax, &line.operands, &targets);
        if (targets.refs.count == 2)
            swap(&targets);
        else if (targets.status == 0)
            targets.status = usage_fail(&syntax, "name two different jobs");
    }
    targets_free(&targets);
    command_line_free(&line);
    return targets.status;
}
