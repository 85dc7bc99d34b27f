#include "cli/pbs/qstat_table.h"

#include <inttypes.h>
#include <time.h>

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

/* Of an array's tasks, or of a job's walltime. */
static void format_done(const struct job *job, int64_t now, struct buf *out)
{
    int64_t whole = job_is_array(job) ? spans_size(&job->array.all) : job->walltime;
    int64_t done = job_is_array(job) ? array_ended_count(job) : run_elapsed(&job->run, now);
    if (job->state == JOB_FINISHED)
        buf_add_text(out, "100 ");
    else if (whole)
        buf_printf(out, "%" PRId64 " ", MIN_OF(100 * done / whole, 100));
    else
        buf_add_text(out, "-- ");
}

static void format_size(const struct table *table, int64_t bytes, struct buf *out)
{
    int64_t unit = table->gigabytes ? GIB : 8 * MIB;
    if (table->gigabytes || table->megawords)
        buf_printf(out, "%" PRId64 "%s", (bytes + unit - 1) / unit, table->gigabytes ? "gb" : "mw");
    else
        size_format(bytes, out);
}

void table_add_brief(struct table *table, const struct job *job, const char *id, int64_t now)
{
    struct buf used = {0};
    if (start(table))
        printf(table->wide
                   ? "Job id                         Name            User             %s S "
                     "Queue\n"
                     "-----------------------------  --------------- ---------------  "
                     "-------- - ---------------\n"
                   : "Job id            Name             User              %s S Queue\n"
                     "----------------  ---------------- ----------------  -------- - -----\n",
               table->percent ? " % done " : "Time Use");
    if (table->percent)
        format_done(job, now, &used);
    else if (job->run.parts.count)
        duration_format(job_cpu_seconds(job), &used);
    printf("%-*s ", table->wide ? 30 : 17,
           id); /* never cut: programs match it with what qsub printed */
    print_cell(job->name, table->wide ? -15 : -16);
    print_cell(job->owner.user, table->wide ? -16 : -17);
    printf("%8s %c %-*s\n", text_or(used.data, "0"), job_letter(job, now), table->wide ? 15 : 16,
           job->queue);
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

/* The hour today, the day and hour within a week, then the month, then the year. */
static void print_start(int64_t when, int64_t now)
{
    enum { WEEK = 7 * 86400 };
    struct tm start;
    struct tm today;
    char text[32] = "--";
    if (when && localtime_r(&(time_t){when}, &start) && localtime_r(&(time_t){now}, &today)) {
        bool this_year = start.tm_year == today.tm_year;
        if (this_year && start.tm_yday == today.tm_yday)
            strftime(text, sizeof text, "%H:%M", &start);
        else if (when - now < WEEK)
            strftime(text, sizeof text, "%a%H", &start);
        else
            strftime(text, sizeof text, this_year ? "%b" : "%Y", &start);
    }
    printf("%5s", text);
}

static const struct widths {
    int id, word, name, session, nodes, cpus;
} narrow = {15, 8, 10, 6, 3, 3}, wide = {30, 15, 15, 8, 4, 5};

static void head_detailed(const struct table *table, const struct widths *w, const char *server)
{
    static const char rule[] = "------------------------------";
    const int columns[] = {w->id, w->word, w->word, w->name, w->session, w->nodes, w->cpus};
    static const char *const titles[] = {"Job ID", "Username", "Queue", "Jobname",
                                         "SessID", "NDS",      "TSK"};
    int lead = 0;
    for (size_t i = 0; i < COUNT_OF(columns); i++)
        lead += columns[i] + 1;
    printf("\n%s: \n", server);
    if (table->estimates)
        printf("%*sEst\n", lead + 15, "");
    printf("%*sReq'd  Req'd   %s\n", lead, "", table->estimates ? "Start" : "Elap");
    for (size_t i = 0; i < COUNT_OF(columns); i++)
        printf("%-*s ", columns[i], titles[i]);
    puts("Memory Time  S Time");
    for (size_t i = 0; i < COUNT_OF(columns); i++)
        printf("%.*s ", columns[i], rule);
    puts("------ ----- - -----");
}

void table_add_detailed(struct table *table, const struct job *job, const char *id,
                        const struct reply *reply)
{
    const struct widths *w = table->wide ? &wide : &narrow;
    if (start(table))
        head_detailed(table, w, reply->server);
    struct buf mem = {0};
    char session[24];
    snprintf(session, sizeof session, "%" PRId64, job->run.pid);
    if (pbs_asked_mem(job))
        format_size(table, pbs_asked_mem(job), &mem);
    printf("%-*s ", w->id, id);
    print_cell(job->owner.user, -w->word);
    print_cell(job->queue, -w->word);
    print_cell(job->name, -w->name);
    printf("%*s %*" PRId64 " %*" PRId64 " %6s ", w->session, job->run.pid ? session : "-- ",
           w->nodes, pbs_node_count(job), w->cpus, demand_cpus(&job->demand),
           text_or(mem.data, "-- "));
    print_time(job->walltime, job->walltime);
    printf(" %c ", job_letter(job, reply->now));
    if (table->estimates)
        print_start(job->estimate.start, reply->now);
    else
        print_time(run_elapsed(&job->run, reply->now), job->run.parts.count);
    if (table->nodes)
        print_note(table, job, pbs_exec_host);
    if (table->comments)
        print_note(table, job, job_comment);
    putchar('\n');
    buf_free(&mem);
}

/* The limit on all running jobs together; 0 if there is none. */
static int64_t most_running(const struct job_rules *rules)
{
    VEC_EACH (quota, &rules->quotas)
        if (quota->scope == QUOTA_ALL && !quota->resource &&
            (text_equal(quota->name, "max_running") || text_equal(quota->name, "max_run")))
            return quota->amount;
    return 0;
}

void table_add_queue(struct table *table, const struct queue *queue)
{
    const struct tally *t = &queue->tally;
    if (start(table))
        puts("Queue              Max   Tot Ena Str   Que   Run   Hld   Wat   Trn   Ext Type\n"
             "---------------- ----- ----- --- --- ----- ----- ----- ----- ----- ----- ----");
    printf("%-16s %5" PRId64 " %5" PRId64 " %3s %3s %5" PRId64 " %5" PRId64 " %5" PRId64
           " %5" PRId64 "     0 %5" PRId64 " %s\n",
           queue->name, most_running(&queue->rules), tally_jobs(t), queue->enabled ? "yes" : "no",
           queue->started ? "yes" : "no", t->queued, t->running, t->held, t->waiting, t->ending,
           queue->queue_type == QUEUE_ROUTE ? "Rou*" : "Exe*");
}

void table_add_server(const struct settings *settings)
{
    const struct tally *t = &settings->tally;
    printf("Server             Max   Tot   Que   Run   Hld   Wat   Trn   Ext Status\n"
           "---------------- ----- ----- ----- ----- ----- ----- ----- ----- -----------\n"
           "%-16s %5" PRId64 " %5" PRId64 " %5" PRId64 " %5" PRId64 " %5" PRId64 " %5" PRId64
           "     0 %5" PRId64 " %-10s\n",
           settings->name, most_running(&settings->rules), tally_jobs(t), t->queued, t->running,
           t->held, t->waiting, t->ending, server_state(settings));
}

static void print_limit(const struct table *table, const struct queue *queue, const char *name,
                        int width)
{
    struct buf text = {0};
    const struct resource *limit = resources_find(&queue->rules.resources_max, name);
    if (limit && limit->type == RESOURCE_SIZE)
        format_size(table, limit->amount, &text);
    else if (limit)
        resource_format(limit, &text);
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
    print_limit(table, queue, "mem", 6);
    print_limit(table, queue, "cput", 8);
    print_limit(table, queue, "walltime", 8);
    print_limit(table, queue, "nodect", 4);
    char most[24] = "--";
    if (most_running(&queue->rules))
        snprintf(most, sizeof most, "%" PRId64, most_running(&queue->rules));
    printf("%5" PRId64 " %5" PRId64 " %4s   %c %c\n", t->running + t->ending,
           t->queued + t->held + t->waiting, most, queue->enabled ? 'E' : 'D',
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
