/* qstat: lists jobs, queues or the server. */

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "cli/pbs/cluster_record.h"
#include "cli/pbs/commands.h"
#include "cli/pbs/errors.h"
#include "cli/pbs/job_id.h"
#include "cli/pbs/job_record.h"
#include "cli/pbs/job_status.h"
#include "cli/pbs/job_walk.h"
#include "cli/pbs/qstat_table.h"
#include "cli/pbs/usage.h"
#include "cli/shared/client.h"
#include "command/report.h"

struct qstat {
    bool full, history, finished, running, idle, detailed;
    bool arrays, tasks, queues, limits, server;
    struct strings users;
    const char *queue; /* whose jobs are being listed; NULL for all */
    struct listing listing;
    json_t *contexts;
    struct table table;
    int status;
};

#define FLAG(field) NULL, OPTION_SETS_FLAG(struct qstat, field), NULL

static const struct option_def defs[] = {
    {'f', FLAG(full), "every attribute"},
    {'F', NULL, OPTION_VALUE, listing_set_form, offsetof(struct qstat, listing), "json",
     "with -f: json or dsv"},
    {'D', NULL, OPTION_SETS_TEXT(struct qstat, listing.delimiter), "';'", "the dsv delimiter"},
    {'x', FLAG(history), "finished jobs too",
     .note = "Torque's -x gives XML, which Berth does not: use -f -F json"},
    {'H', FLAG(finished), "only finished jobs"},
    {'r', FLAG(running), "only running and suspended jobs"},
    {'i', FLAG(idle), "only queued, held and waiting jobs"},
    {'J', FLAG(arrays), "only arrays"},
    {'u', NULL, OPTION_SETS_LIST(struct qstat, users), "ada,bob", "only these users' jobs"},
    {'a', FLAG(detailed), "what each job asked for"},
    {'n', FLAG(table.nodes), "each job's nodes"},
    {'s', FLAG(table.comments), "each job's comment"},
    {'1', FLAG(table.one_line), "keep each job, or with -f each attribute, on one line"},
    {'w', FLAG(table.wide), "wide columns, and no wrapping"},
    {'Q', FLAG(queues), "queues"},
    {'q', FLAG(limits), "queues and their limits"},
    {'B', FLAG(server), "the server"},
    {'T', FLAG(table.estimates), "when each waiting job is expected to start"},
    {'t', FLAG(tasks), "each array's tasks too; with -J, only the tasks"},
    {'p', FLAG(table.percent), "how much of each job is done"},
    {'G', FLAG(table.gigabytes), "sizes in gigabytes"},
    {'M', FLAG(table.megawords), "sizes in megawords, of 8 bytes"},
    {'E', NULL, OPTION_FLAG, option_already_so, 0, NULL,
     "group the jobs by server, of which there is one"},
    {'c', NULL, OPTION_FLAG, option_already_so, 0, NULL,
     "Torque's: leave out finished jobs, as by default"},
    {'R', FLAG(detailed), "Torque's, the same as -a"},
    {'l', FLAG(table.wide), "Torque's, the same as -w"},
    {'e', NULL, OPTION_FLAG,
     OPTION_NO_EFFECT("jobs in routing queues are listed too: name the queues that you want")},
};
static const struct option_table options = OPTION_TABLE(defs);

static const struct entry fields[] = {
    {"Exit_status", "0 to 255 as the script exited; 256+N after signal N; -27, -28 or -29 for "
                    "exceeding mem, cput or walltime; "
                    "-1 if it could not be started; -20 if it lost a node"},
    {"resources_used", "cpupercent, cput, mem, ncpus, walltime and what hooks add. vmem equals "
                       "mem, since a job gets no swap"},
    {"jobdir", "where it started. It is absent for a sandbox, whose name only the node knows: read "
               "PBS_JOBDIR in the job"},
    {"euser, egroup", "shown to operators and managers, and egroup also beside group_list"},
    {"estimated.start_time, estimated.exec_vnode",
     "when and where a waiting job is expected to start"},
    {"exec_gpus", "the GPUs that it has on each node"},
    {"no_effect", "the options that it was given and that do nothing here"},
    {"schedselect, eligible_time, queue_rank, hashname, run_version, pset, resources_released",
     "they are not shown, since they are the workings of PBS's own daemons; berth why tells why a "
     "job waits",
     HAS_NO_EFFECT},
    {0},
};
static const struct topic topics[] = {
    {"Attributes of -f",
     "A job has those of qsub's options under their names in OpenPBS. These need a word:", fields},
    {0}};

const struct manual qstat_manual = {
    "[OPTION...] [job_identifier... | destination...]",
    "Lists jobs, queues or the server.\nA destination is [QUEUE][@SERVER]. It exits 153 for an "
    "unknown job, and 35 for a finished one without -x.",
    "qstat -answ -u $USER\nqstat -fx -F json 12\nqstat -Q",
    &options,
    .common = "f F x u a n s t w Q B T",
    .topics = topics,
    .differences =
        (const char *const[]){
            "Tables never cut an id or a comment, and show a space in a name as _, because "
            "programs match ids and count words.",
            "A bare 12 names the array 12[], because programs keep only the digits of an id.",
            "A comment names the test that the job really failed, and for a finished job who or "
            "what ended it, so its words differ after the first few.",
            "Other users' variables and arguments are never shown, since they may hold secrets. So "
            "query_other_jobs is True by default.",
            "A requeued job has no Exit_status while it waits, because programs take one for the "
            "end of the job.",
            "Exit_status is the script's own, with no shell between: a signal N gives 256+N, and a "
            "program that cannot be started -1. A task keeps its own status and comment.",
            "The number after / in exec_host is the chunk's first CPU on that node, so that it "
            "agrees with pbsnodes.",
            "Sizes in Resource_List are in the largest exact unit, and a select that Berth made "
            "has ncpus first, since one demand serves both dialects.",
            "depend shows before, beforeok and the like only until they are settled, since they "
            "are worked out from the jobs that still wait.",
            "An array counts as Queued, and not as Begun, while it has tasks that wait. Finished "
            "jobs count in no total.",
            "JSON is indented with spaces. Its keys and types are the same.",
            "Queues and the server list the attributes that Berth has, and not those that tune the "
            "daemons and licences of PBS.",
            NULL},
};
static const struct syntax syntax = {&qstat_manual, OPTIONS_ANYWHERE, EXIT_USAGE};

static bool is_detailed(const struct qstat *q)
{
    return q->detailed || q->table.nodes || q->table.comments || q->running || q->idle ||
           q->finished || q->table.estimates || q->users.count ||
           (!q->limits && (q->table.gigabytes || q->table.megawords));
}

static bool is_wanted(const struct qstat *q, const struct job *job, char letter)
{
    const char *letters = q->running ? "RSE" : q->idle ? "QHW" : q->finished ? "F" : NULL;
    return (!letters || strchr(letters, letter)) &&
           (!q->arrays || (q->tasks ? job->array.id != 0 : job_is_array(job))) &&
           (!q->users.count || strings_contain(&q->users, job->owner.user)) &&
           (!q->queue || text_equal(q->queue, job->queue));
}

static void show_job(void *state, const struct job *job, const struct reply *reply)
{
    struct qstat *q = state;
    if (!is_wanted(q, job, job_letter(job, reply->now)))
        return;
    char *id = pbs_job_id(job, reply->server);
    if (q->full)
        listing_add(&q->listing, id, record_of_job(job, reply, q->contexts));
    else if (is_detailed(q))
        table_add_detailed(&q->table, job, id, reply);
    else
        table_add_brief(&q->table, job, id, reply->now);
    free(id);
}

static struct walk walk_for(struct qstat *q, const char *queue)
{
    q->queue = *queue ? queue : NULL;
    return (struct walk){show_job,
                         q,
                         q->tasks,
                         q->history || q->finished,
                         q->full || q->table.estimates,
                         !q->full && !q->table.comments};
}

/* False if the server gave no answer. */
static bool show_named_job(struct qstat *q, const struct job_id *id, const char *server)
{
    struct error err;
    const struct walk walk = walk_for(q, "");
    if (walk_named(&walk, id, &err))
        return true;
    bool answered = err.code == ERR_JOB_FINISHED || err.code == ERR_UNKNOWN_JOB;
    char *text = answered ? job_id_text(id, server) : NULL;
    if (err.code == ERR_JOB_FINISHED)
        report("qstat: %s Job has finished, use -x or -H to obtain historical job information",
               text);
    else
        pbs_report(&err, text);
    q->status = pbs_exit_status(&err);
    free(text);
    return answered;
}

static bool show_queue_jobs(struct qstat *q, const char *queue)
{
    struct error err;
    struct walk walk = walk_for(q, queue);
    walk_narrow(&walk, &q->users);
    bool ok = walk_all(&walk, &err);
    VEC_FREE(&walk.uids);
    if (!ok)
        q->status = pbs_report(&err, NULL);
    return ok;
}

static void show_queue(struct qstat *q, const struct queue *queue, const char *server)
{
    if (q->full) {
        listing_add(&q->listing, queue->name, record_of_queue(queue));
    } else if (q->limits) {
        table_add_limits(&q->table, queue, server);
    } else {
        table_add_queue(&q->table, queue);
    }
}

static void show_server(struct qstat *q, const struct settings *settings)
{
    if (q->full)
        listing_add(&q->listing, settings->name, record_of_server(settings));
    else
        table_add_server(settings);
}

/* [QUEUE][@SERVER], or with -B a server. False if the server gave no answer. */
static bool show_destination(struct qstat *q, char *name, const struct reply *cluster)
{
    struct error err;
    char *at = strchr(name, '@');
    const char *server = at ? at + 1 : q->server && *name ? name : "default";
    bool known = !*name || at == name;
    if (at)
        *at = '\0';
    if (!server_check(server, cluster->server, &err)) {
        q->status = pbs_report(&err, NULL);
        return false;
    }
    if (q->server) {
        show_server(q, &cluster->settings);
        return true;
    }
    VEC_EACH (queue, &cluster->queues) {
        known = known || text_equal(queue->name, name);
        if (q->queues && (!*name || text_equal(queue->name, name)))
            show_queue(q, queue, cluster->server);
    }
    if (!known) {
        report("qstat: Unknown queue %s%s", q->queues ? "" : "destination ", name);
        q->status = pbs_exit_status(&(struct error){ERR_UNKNOWN_QUEUE});
    }
    return !known || q->queues || show_queue_jobs(q, name);
}

static bool show_operand(struct qstat *q, char *operand, const struct reply *cluster)
{
    if (q->queues || q->server || !isdigit((unsigned char)*operand))
        return show_destination(q, operand, cluster);
    struct job_id id;
    bool answered = true;
    if (job_id_parse(operand, &id)) {
        answered = show_named_job(q, &id, cluster->server);
    } else {
        report("qstat: illegally formed job identifier: %s", operand);
        q->status = EXIT_FAILURE;
    }
    job_id_free(&id);
    return answered;
}

static void show_all(struct qstat *q, struct strings *operands)
{
    struct reply cluster;
    q->listing.cluster = &cluster;
    q->listing.title = q->queues ? "Queue: " : q->server ? "Server: " : "Job Id: ";
    q->listing.plural = q->queues ? "Queue" : q->server ? "Server" : "Jobs";
    q->listing.unwrapped = q->table.wide || q->table.one_line;
    VEC_EACH (user, &q->users)
        *strchrnul(*user, '@') = '\0';
    if (operands->count == 0)
        strings_add(operands, "");
    bool answered = client_list_cluster(false, &cluster);
    if (!answered)
        q->status = pbs_report(&cluster.error, NULL);
    VEC_EACH (operand, operands)
        answered = answered && show_operand(q, *operand, &cluster);
    if (answered && q->limits)
        table_end_limits(&q->table);
    listing_end(&q->listing, answered);
    reply_free(&cluster);
}

static bool options_agree(struct qstat *q)
{
    q->queues = q->queues || q->limits;
    if (q->queues + q->server + is_detailed(q) + q->table.percent <= 1 &&
        q->running + q->idle + q->finished <= 1 && !(q->table.gigabytes && q->table.megawords) &&
        (q->full || q->listing.form == FORM_LINES))
        return true;
    report("qstat: conflicting options.");
    q->status = usage_fail(&syntax, "-F needs -f, -Q and -B take no option about jobs, and -p no "
                                    "other layout; choose one of -r, -i and -H, and of -G and -M");
    return false;
}

int qstat_main(int argc, char **argv)
{
    struct qstat q = {.contexts = json_object()};
    struct command_line line = {0};
    if (usage_parse(&syntax, argc, argv, &q, &line, &q.status) && options_agree(&q))
        show_all(&q, &line.operands);
    command_line_free(&line);
    strings_free(&q.users);
    free(q.listing.delimiter);
    json_decref(q.contexts);
    return q.status;
}
