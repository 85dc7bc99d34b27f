/* qstat: lists jobs, queues or the server. */

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/units.h"
#include "cli/pbs/cluster_record.h"
#include "cli/pbs/commands.h"
#include "cli/pbs/errors.h"
#include "cli/pbs/job_id.h"
#include "cli/pbs/job_record.h"
#include "cli/pbs/job_status.h"
#include "cli/pbs/usage.h"
#include "cli/shared/client.h"
#include "cli/shared/report.h"

struct qstat {
    bool full, history, finished, running, idle, detailed, nodes, comments, one_line, wide;
    bool arrays, queues, server, estimates;
    struct strings users;
    struct listing listing;
    json_t *contexts;
    bool headed;
    int status;
};

#define FLAG(field) NULL, OPTION_SETS_FLAG(struct qstat, field), NULL

static const struct option_def defs[] = {
    {'f', FLAG(full), "every attribute"},
    {'F', NULL, OPTION_VALUE, listing_set_form, offsetof(struct qstat, listing), "json",
     "with -f: json or dsv"},
    {'D', NULL, OPTION_SETS_TEXT(struct qstat, listing.delimiter), "';'", "the dsv delimiter"},
    {'x', FLAG(history), "finished jobs too"},
    {'H', FLAG(finished), "only finished jobs"},
    {'r', FLAG(running), "only running jobs"},
    {'i', FLAG(idle), "only queued, held and waiting jobs"},
    {'J', FLAG(arrays), "only arrays"},
    {'u', NULL, OPTION_SETS_LIST(struct qstat, users), "ada,bob", "only these users' jobs"},
    {'a', FLAG(detailed), "what each job asked for"},
    {'n', FLAG(nodes), "each job's nodes"},
    {'s', FLAG(comments), "each job's comment"},
    {'1', FLAG(one_line), "keep each job, or with -f each attribute, on one line"},
    {'w', FLAG(wide), "wide columns, and no wrapping"},
    {'Q', FLAG(queues), "queues"},
    {'q', FLAG(queues), "the same as -Q"},
    {'B', FLAG(server), "the server"},
    {'T', FLAG(estimates)},
    {'t'},
    {'E'},
};
static const struct option_table options = OPTION_TABLE(defs);
static const struct syntax syntax = {"[OPTION...] [job_identifier... | destination...]", &options,
                                     OPTIONS_ANYWHERE, EXIT_USAGE};

static bool is_detailed(const struct qstat *q)
{
    return q->detailed || q->nodes || q->comments || q->running || q->idle || q->finished ||
           q->estimates || q->users.count;
}

static void print_brief_row(struct qstat *q, const struct job *job, const char *id, char letter)
{
    struct buf used = {0};
    int id_width = q->wide ? 30 : 17;
    if (!q->headed)
        printf("%-*s Name             User              Time Use S Queue\n"
               "%.*s  ---------------- ----------------  -------- - -----\n",
               id_width, "Job id", id_width - 1, "-----------------------------");
    if (job->run.parts.count)
        duration_format(job_cpu_seconds(job), &used);
    printf("%-*s ", id_width, id); /* never cut: programs match it with what qsub printed */
    print_cell(job->name, -16);
    print_cell(job->owner.user, -17);
    printf("%8s %c %-16s\n", text_or(used.data, "0"), letter, job->queue);
    buf_free(&used);
}

/* HH:MM */
static void print_time(int64_t seconds, bool known)
{
    char text[32];
    snprintf(text, sizeof text, "%02" PRId64 ":%02" PRId64, seconds / 3600, seconds / 60 % 60);
    printf("%-5.5s", known ? text : "  -- ");
}

static void print_note(struct qstat *q, const struct job *job,
                       void (*describe)(const struct job *, struct buf *))
{
    struct buf text = {0};
    struct buf safe = {0};
    describe(job, &text);
    buf_add_printable(&safe, text.size ? text.data : " -- ");
    printf("%s%s", q->one_line ? " " : "\n   ", safe.data);
    buf_free(&text);
    buf_free(&safe);
}

static void print_detailed_row(struct qstat *q, const struct job *job, const char *id,
                               const struct reply *reply)
{
    static const char rule[] = "------------------------------";
    int ids = q->wide ? 30 : 15;
    int words = q->wide ? 15 : 8;
    int names = q->wide ? 15 : 10;
    if (!q->headed)
        printf("\n%s: \n%*sReq'd  Req'd   Elap\n"
               "%-*s %-*s %-*s %-*s SessID NDS TSK Memory Time  S Time\n"
               "%.*s %.*s %.*s %.*s ------ --- --- ------ ----- - -----\n",
               reply->server, ids + 2 * words + names + 19, "", ids, "Job ID", words, "Username",
               words, "Queue", names, "Jobname", ids, rule, words, rule, words, rule, names, rule);
    struct buf mem = {0};
    char session[24];
    snprintf(session, sizeof session, "%" PRId64, job->run.pid);
    if (job_asked_mem(job))
        size_format(job_asked_mem(job), &mem);
    printf("%-*s ", ids, id);
    print_cell(job->owner.user, -words);
    print_cell(job->queue, -words);
    print_cell(job->name, -names);
    printf("%6s %3" PRId64 " %3" PRId64 " %6s ", job->run.pid ? session : "-- ",
           job_node_count(job), demand_cpus(&job->demand), text_or(mem.data, "-- "));
    print_time(job->walltime, job->walltime);
    printf(" %c ", job_letter(job, reply->now));
    print_time(run_elapsed(&job->run, reply->now), job->run.started && !q->estimates);
    if (q->nodes)
        print_note(q, job, job_exec_host);
    if (q->comments)
        print_note(q, job, job_comment);
    putchar('\n');
    buf_free(&mem);
}

static void show_job(struct qstat *q, const struct job *job, const struct reply *reply)
{
    bool started = job->state == JOB_RUNNING || job->state == JOB_ENDING;
    if ((q->running && !started) || (q->idle && job->state != JOB_PENDING) ||
        (q->finished && job->state != JOB_FINISHED) || (q->arrays && !job->array_indices) ||
        (q->users.count && !strings_contain(&q->users, job->owner.user)))
        return;
    char *id = job_id_of(job, reply->server);
    if (q->full)
        listing_add(&q->listing, id, record_of_job(job, reply, q->contexts));
    else if (is_detailed(q))
        print_detailed_row(q, job, id, reply);
    else
        print_brief_row(q, job, id, job_letter(job, reply->now));
    q->headed = true;
    free(id);
}

/* False if the server gave no answer. */
static bool show_named_job(struct qstat *q, const struct job_id *id)
{
    struct reply reply;
    struct error *err = &reply.error;
    if (client_get_job(id->number, &reply) && (id->tasks || !job_id_is_local(id, reply.server)))
        err->code = ERR_UNKNOWN_JOB;
    bool answered = err->code == ERR_NONE || err->code == ERR_UNKNOWN_JOB;
    char *text = answered ? job_id_text(id, reply.server) : NULL;
    if (err->code != ERR_NONE) {
        q->status = pbs_report(err, text);
    } else if (reply.jobs.items[0].state == JOB_FINISHED && !q->history && !q->finished) {
        report("qstat: %s Job has finished, use -x or -H to obtain historical job information",
               text);
        q->status = pbs_exit_status(&(struct error){ERR_JOB_FINISHED});
    } else {
        show_job(q, &reply.jobs.items[0], &reply);
    }
    free(text);
    reply_free(&reply);
    return answered;
}

static bool show_queue_jobs(struct qstat *q, const char *queue)
{
    struct request request;
    struct reply reply;
    request_init(&request, REQUEST_LIST_JOBS);
    request.filter.finished_since = q->history || q->finished ? 0 : UNSET;
    bool ok = client_list_jobs(&request, &reply);
    if (!ok)
        q->status = pbs_report(&reply.error, NULL);
    VEC_EACH (job, &reply.jobs)
        if (ok && (!*queue || text_equal(job->queue, queue)))
            show_job(q, job, &reply);
    request_free(&request);
    reply_free(&reply);
    return ok;
}

static void show_queue(struct qstat *q, const struct queue *queue)
{
    const struct tally *t = &queue->tally;
    if (q->full) {
        listing_add(&q->listing, queue->name, record_of_queue(queue));
        return;
    }
    if (!q->headed)
        puts("Queue              Max   Tot Ena Str   Que   Run   Hld   Wat   Trn   Ext Type\n"
             "---------------- ----- ----- --- --- ----- ----- ----- ----- ----- ----- ----");
    q->headed = true;
    printf("%-16s     0 %5" PRId64 " %3s %3s %5" PRId64 " %5" PRId64 " %5" PRId64 " %5" PRId64
           "     0 %5" PRId64 " Exe*\n",
           queue->name, tally_jobs(t), queue->enabled ? "yes" : "no", queue->started ? "yes" : "no",
           t->queued, t->running, t->held, t->waiting, t->ending);
}

static void show_server(struct qstat *q, const struct settings *settings)
{
    const struct tally *t = &settings->tally;
    if (q->full)
        listing_add(&q->listing, settings->name, record_of_server(settings));
    else
        printf("Server             Max   Tot   Que   Run   Hld   Wat   Trn   Ext Status\n"
               "---------------- ----- ----- ----- ----- ----- ----- ----- ----- -----------\n"
               "%-16s     0 %5" PRId64 " %5" PRId64 " %5" PRId64 " %5" PRId64 " %5" PRId64
               "     0 %5" PRId64 " %-10s\n",
               settings->name, tally_jobs(t), t->queued, t->running, t->held, t->waiting, t->ending,
               server_state(settings));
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
            show_queue(q, queue);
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
        answered = show_named_job(q, &id);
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
    q->listing.title = q->queues ? "Queue: " : q->server ? "Server: " : "Job Id: ";
    q->listing.plural = q->queues ? "Queue" : q->server ? "Server" : "Jobs";
    q->listing.unwrapped = q->wide || q->one_line;
    if (operands->count == 0)
        strings_add(operands, "");
    bool answered = client_list_cluster(false, &cluster);
    if (!answered)
        q->status = pbs_report(&cluster.error, NULL);
    VEC_EACH (operand, operands)
        answered = answered && show_operand(q, *operand, &cluster);
    if (answered)
        listing_end(&q->listing, &cluster);
    reply_free(&cluster);
}

static bool options_agree(struct qstat *q)
{
    if (q->queues + q->server + is_detailed(q) <= 1 && (q->full || q->listing.form == FORM_LINES))
        return true;
    report("qstat: conflicting options.");
    q->status = usage_fail(&syntax, "-F needs -f, and -Q and -B take no option about jobs");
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
    json_decref(q.listing.gathered);
    json_decref(q.contexts);
    return q.status;
}
