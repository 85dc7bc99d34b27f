#include "cli/pbs/qstat_table.h"

#include <inttypes.h>

#include "base/units.h"
#include "cli/pbs/cluster_record.h"
#include "cli/pbs/job_status.h"

/* True once, for the first row. */
static bool start(struct table *table)
{
    bool first = !table->headed;
    table->headed = true;
    return first;
}

void table_add_brief(struct table *table, const struct job *job, const char *id, char letter)
{
    struct buf used = {0};
    if (start(table))
        puts(table->wide ? "Job id                         Name            User             Time "
                           "Use S Queue\n"
                           "-----------------------------  --------------- ---------------  "
                           "-------- - ---------------"
                         : "Job id            Name             User              Time Use S Queue\n"
                           "----------------  ---------------- ----------------  -------- - -----");
    if (job->run.parts.count)
        duration_format(job_cpu_seconds(job), &used);
    printf("%-*s ", table->wide ? 30 : 17,
           id); /* never cut: programs match it with what qsub printed */
    print_cell(job->name, table->wide ? -15 : -16);
    print_cell(job->owner.user, table->wide ? -16 : -17);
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

static void print_note(struct table *table, const struct job *job,
                       void (*describe)(const struct job *, struct buf *))
{
    struct buf text = {0};
    struct buf safe = {0};
    describe(job, &text);
    buf_add_printable(&safe, text.size ? text.data : " -- ");
    printf("%s%s", table->one_line ? " " : "\n   ", safe.data);
    buf_free(&text);
    buf_free(&safe);
}

void table_add_detailed(struct table *table, const struct job *job, const char *id,
                        const struct reply *reply)
{
    static const char rule[] = "------------------------------";
    int ids = table->wide ? 30 : 15;
    int words = table->wide ? 15 : 8;
    int names = table->wide ? 15 : 10;
    if (start(table))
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
    print_time(run_elapsed(&job->run, reply->now), job->run.started && !table->estimates);
    if (table->nodes)
        print_note(table, job, job_exec_host);
    if (table->comments)
        print_note(table, job, job_comment);
    putchar('\n');
    buf_free(&mem);
}

void table_add_queue(struct table *table, const struct queue *queue)
{
    const struct tally *t = &queue->tally;
    if (start(table))
        puts("Queue              Max   Tot Ena Str   Que   Run   Hld   Wat   Trn   Ext Type\n"
             "---------------- ----- ----- --- --- ----- ----- ----- ----- ----- ----- ----");
    printf("%-16s     0 %5" PRId64 " %3s %3s %5" PRId64 " %5" PRId64 " %5" PRId64 " %5" PRId64
           "     0 %5" PRId64 " Exe*\n",
           queue->name, tally_jobs(t), queue->enabled ? "yes" : "no", queue->started ? "yes" : "no",
           t->queued, t->running, t->held, t->waiting, t->ending);
}

void table_add_server(const struct settings *settings)
{
    const struct tally *t = &settings->tally;
    printf("Server             Max   Tot   Que   Run   Hld   Wat   Trn   Ext Status\n"
           "---------------- ----- ----- ----- ----- ----- ----- ----- ----- -----------\n"
           "%-16s     0 %5" PRId64 " %5" PRId64 " %5" PRId64 " %5" PRId64 " %5" PRId64
           "     0 %5" PRId64 " %-10s\n",
           settings->name, tally_jobs(t), t->queued, t->running, t->held, t->waiting, t->ending,
           server_state(settings));
}

static void print_limit(const struct queue *queue, const char *name, int width)
{
    struct buf text = {0};
    VEC_EACH (resource, &queue->rules.resources_max)
        if (text_equal(resource->name, name))
            resource_format(resource, &text);
    printf("%*s ", width, text_or(text.data, width > 6 ? "--   " : width > 4 ? "--  " : "-- "));
    buf_free(&text);
}

void table_add_limits(struct table *table, const struct queue *queue, const char *server)
{
    const struct tally *t = &queue->tally;
    if (start(table))
        printf("\nserver: %s\n\n"
               "Queue            Memory CPU Time Walltime Node   Run   Que   Lm  State\n"
               "---------------- ------ -------- -------- ---- ----- ----- ----  -----\n",
               server);
    printf("%-16s ", queue->name);
    print_limit(queue, "mem", 6);
    print_limit(queue, "cput", 8);
    print_limit(queue, "walltime", 8);
    print_limit(queue, "nodect", 4);
    printf("%5" PRId64 " %5" PRId64 "   --   %c %c\n", t->running + t->ending,
           t->queued + t->held + t->waiting, queue->enabled ? 'E' : 'D',
           queue->started ? 'R' : 'S');
    tally_add(&table->total, t, 1);
}

void table_end_limits(const struct table *table)
{
    const struct tally *t = &table->total;
    if (table->headed)
        printf("%47s----- -----\n%52" PRId64 " %5" PRId64 "\n", "", t->running + t->ending,
               t->queued + t->held + t->waiting);
}
