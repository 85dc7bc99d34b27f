/* sdiag: the server's counters, under the labels that monitoring scripts look for. */

#include <inttypes.h>
#include <time.h>

#include "base/date.h"
#include "cli/shared/client.h"
#include "cli/slurm/commands.h"
#include "cli/slurm/program.h"

#define STARS "*******************************************************"
#define NO_CALLS OPTION_FLAG, OPTION_NO_EFFECT("requests are not counted, so there is none to sort")

static const struct option_def defs[] = {
    {'a', "all", ALREADY_SO("print every figure, as always", NULL)},
    {'r', "reset", OPTION_FLAG,
     OPTION_REFUSED("monitoring reads the same counters, so subtract an earlier reading")},
    {'i', "sort-by-id", NO_CALLS},
    {'t', "sort-by-time", NO_CALLS},
    {'T', "sort-by-time2", NO_CALLS},
    {0, "json", OPTION_FLAG, OPTION_REFUSED("use 'berth status --json'")},
    PROGRAM_ROWS('h'),
};
static const struct option_table options = OPTION_TABLE(defs);

static const char *const differences[] = {
    "There are no figures of threads, scheduling cycles, backfill or requests: the server has one "
    "loop, and its scheduler has no cycle.",
    "The counts run from when the server began to lead, and are not reset at midnight.",
    NULL,
};

const struct manual sdiag_manual = {
    .usage = "[OPTION...]",
    .about = "Counts the jobs that have come, started and ended since the server started.\n"
             "A job is completed if its script ended by itself, with any status. It has failed if "
             "it could not be launched, or lost a node.",
    .example = "sdiag | grep '^Jobs'",
    .options = &options,
    .differences = differences,
};

static void print_time(const char *label, int64_t when)
{
    struct buf date = {0};
    date_add(when, "%a %b %d %T %Y", &date);
    printf("%s%s (%" PRId64 ")\n", label, buf_text(&date), when);
    buf_free(&date);
}

static void print_counts(const struct metric_counts *counts)
{
    int64_t cancelled = counts_get(&counts->finished, OUTCOME_CANCELLED);
    int64_t failed = counts_get(&counts->finished, OUTCOME_LAUNCH_FAILED) +
                     counts_get(&counts->finished, OUTCOME_NODE_FAILED);
    int64_t completed = counts_get(&counts->finished, OUTCOME_COMPLETED) +
                        counts_get(&counts->finished, OUTCOME_FAILED);
    printf("Jobs submitted: %" PRId64 "\nJobs started:   %" PRId64 "\nJobs completed: %" PRId64
           "\nJobs canceled:  %" PRId64 "\nJobs failed:    %" PRId64 "\n\n",
           counts->submitted, counts->started, completed, cancelled, failed);
}

static void print(const struct reply *reply)
{
    struct tally all = {0};
    VEC_EACH (queue, &reply->metrics.queues)
        tally_add(&all, &queue->tally, 1);
    puts(STARS);
    print_time("sdiag output at ", reply->now);
    print_time("Data since      ", reply->metrics.started);
    puts(STARS);
    print_counts(&reply->metrics.counters);
    print_time("Job states ts:  ", reply->now);
    printf("Jobs pending:   %" PRId64 "\nJobs running:   %" PRId64 "\n",
           all.queued + all.held + all.waiting, all.running - all.suspended);
}

int sdiag_main(int argc, char **argv)
{
    struct request request;
    struct reply reply;
    int status = program_start(&sdiag_manual, argv, &request, NULL);
    if (status != GO_ON)
        return status;
    request_init(&request, REQUEST_READ_METRICS);
    status =
        client_call(&request, &reply) ? 0 : complain_of_refusal("sdiag: error: ", &reply.error);
    if (status == 0)
        print(&reply);
    request_free(&request);
    reply_free(&reply);
    return status;
}
