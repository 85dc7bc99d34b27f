/* tracejob: a job's history, from the server and, for those who can read it, the accounting log. */

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/date.h"
#include "base/home.h"
#include "base/units.h"
#include "cli/pbs/commands.h"
#include "cli/pbs/errors.h"
#include "cli/pbs/job_id.h"
#include "cli/pbs/tracejob_story.h"
#include "cli/pbs/usage.h"
#include "cli/shared/client.h"
#include "command/report.h"
#include "notation/pbs_job.h"

enum { HEAD_WIDTH = 26, MOST = 100000 };

struct tracejob {
    bool no_accounting, no_scheduler, no_node, no_server, verbose;
    int64_t days;
    int64_t width; /* 0: lines are not folded */
    char *home;
};

static bool set_count(void *count, const char *value, struct error *err)
{
    int64_t *number = count;
    return (number_parse(value, number) && *number > 0 && *number <= MOST) ||
           FAIL(err, ERR_USAGE, "give a number from 1 to %d", MOST);
}

#define FLAG(field) NULL, OPTION_SETS_FLAG(struct tracejob, field), NULL
#define COUNT(field) NULL, OPTION_VALUE, set_count, offsetof(struct tracejob, field)

static const struct option_def defs[] = {
    {'a', FLAG(no_accounting), "leave out the accounting records (A)"},
    {'l', FLAG(no_scheduler), "leave out the scheduler's lines (L)"},
    {'m', FLAG(no_node), "leave out the nodes' lines (M)"},
    {'s', FLAG(no_server), "leave out the server's lines (S)"},
    {'n', COUNT(days), "7", "read this many days of the accounting log, for a forgotten job"},
    {'p', NULL, OPTION_SETS_TEXT(struct tracejob, home), "/srv/berth",
     "the folder that holds accounting/"},
    {'v', FLAG(verbose), "say which files cannot be read"},
    {'w', COUNT(width), "120", "fold lines at this width"},
    {'z', NULL, OPTION_FLAG, option_already_so, 0, NULL, "tell each event once, as by default"},
    {'q', NULL, OPTION_FLAG, option_already_so, 0, NULL,
     "Torque's: be quiet about missing files, as by default"},
    {'c', NULL, OPTION_VALUE, OPTION_NO_EFFECT("no line is repeated, so none needs hiding")},
    {'f', NULL, OPTION_VALUE,
     OPTION_NO_EFFECT("events have no log classes: -a, -l, -m and -s leave some out")},
};
static const struct option_table options = OPTION_TABLE(defs);

const struct manual tracejob_manual = {
    "[OPTION...] job_identifier...",
    "Tells what happened to a job, in order of time.",
    "tracejob 12",
    &options,
    .differences =
        (const char *const[]){
            "The lines come from the job's record and not from daemons' logs, so it works on any "
            "host. It has the events of the job's life, and none of the daemons' own talk.",
            NULL},
};
static const struct syntax syntax = {&tracejob_manual, OPTIONS_ANYWHERE, EXIT_FAILURE};

static void add_record(struct story *story, char *line, const char *id)
{
    struct tm parts = {.tm_isdst = -1};
    char *type = strptime(line, "%m/%d/%Y %H:%M:%S;", &parts);
    char *rest = type && *type && type[1] == ';' ? (char *)text_after(type + 2, id) : NULL;
    if (rest && *rest == ';')
        story_add(story, mktime(&parts), FROM_ACCOUNTING, "%.*s", (int)strcspn(rest + 1, "\n"),
                  rest + 1);
}

static void add_day(const struct tracejob *trace, struct story *story, const char *path,
                    const char *id)
{
    FILE *in = fopen(path, "re");
    char *line = NULL;
    size_t capacity = 0;
    if (!in && trace->verbose)
        perror(path);
    if (!in)
        return;
    while (getline(&line, &capacity, in) > 0)
        if (strstr(line, id))
            add_record(story, line, id);
    free(line);
    fclose(in);
}

/* A job that the server remembers tells which days to read. */
static void add_accounting(const struct tracejob *trace, struct story *story, const char *id,
                           int64_t now)
{
    enum { DAY = 86400 };
    int64_t days = story->count ? (now - story->items[0].time) / DAY + 2 : trace->days;
    while (days-- > 0) {
        struct tm day;
        char name[16];
        localtime_r(&(time_t){now}, &day);
        day = (struct tm){.tm_year = day.tm_year,
                          .tm_mon = day.tm_mon,
                          .tm_mday = day.tm_mday - (int)days,
                          .tm_hour = 12};
        mktime(&day);
        strftime(name, sizeof name, "%Y%m%d", &day);
        char *path = text_format("%s/" HOME_ACCOUNTING "/%s", trace->home, name);
        add_day(trace, story, path, id);
        free(path);
    }
}

static void print_folded(const char *text, int64_t width)
{
    int64_t column = HEAD_WIDTH;
    for (size_t size; *text; text += size) {
        size = 1 + strcspn(text + 1, " ");
        if (width && column > HEAD_WIDTH && column + (int64_t)size > width) {
            column = printf("\n%*s", HEAD_WIDTH - 1, "") - 1;
        }
        column += (int64_t)fwrite(text, 1, size, stdout);
    }
    putchar('\n');
}

static void print_entry(const struct tracejob *trace, const struct story_line *entry)
{
    struct buf safe = {0};
    if ((entry->source == FROM_SERVER && trace->no_server) ||
        (entry->source == FROM_SCHEDULER && trace->no_scheduler) ||
        (entry->source == FROM_NODE && trace->no_node))
        return;
    date_add(entry->time, "%m/%d/%Y %H:%M:%S", &safe);
    printf("%s  %c    ", buf_text(&safe), entry->source);
    buf_clear(&safe);
    buf_add_printable(&safe, entry->text);
    print_folded(buf_text(&safe), trace->width);
    buf_free(&safe);
}

/* Leaves the job out if the server has forgotten it, or cannot be asked. */
static char *add_remembered(struct story *story, const struct job_id *id,
                            const struct reply *cluster)
{
    struct reply reply;
    int64_t index = UNSET;
    char *name = job_id_text(id, cluster->server);
    if (client_get_job(id->number, &reply) && id->tasks && number_parse(id->tasks, &index))
        client_add_tasks(id->number, 0, &reply);
    VEC_EACH (job, &reply.jobs) {
        if (id->tasks ? job->array.id && job->array.index == index : job->id == id->number) {
            text_give(&name, pbs_job_id(job, cluster->server));
            story_add_job(story, job, cluster->server, reply.now);
        }
    }
    reply_free(&reply);
    return name;
}

static bool trace_job(const struct tracejob *trace, const char *word, const struct reply *cluster)
{
    struct story story = {0};
    struct job_id id;
    bool ours = job_id_parse(word, &id) && job_id_is_local(&id, cluster->server);
    text_set(&id.server, NULL);
    char *name = ours ? add_remembered(&story, &id, cluster) : text_copy(word);
    if (!trace->no_accounting)
        add_accounting(trace, &story, name, cluster->now);
    bool found = story.count;
    if (found)
        printf("\nJob: %s\n\n", name);
    else
        report("\ntracejob: Couldn't find Job Id %s in logs of past %" PRId64 " day%s\n", name,
               trace->days, trace->days > 1 ? "s" : "");
    VEC_EACH (entry, &story)
        print_entry(trace, entry);
    story_free(&story);
    job_id_free(&id);
    free(name);
    return found;
}

static int trace_all(const struct tracejob *trace, const struct strings *words)
{
    struct reply cluster;
    int status = 0;
    if (!client_list_cluster(false, &cluster))
        status = pbs_report(&cluster.error, NULL);
    VEC_EACH (word, words)
        if (cluster.error.code == ERR_NONE && !trace_job(trace, *word, &cluster))
            status = EXIT_FAILURE;
    reply_free(&cluster);
    return status;
}

int tracejob_main(int argc, char **argv)
{
    struct tracejob trace = {.days = 1, .home = home_find()};
    struct command_line line = {0};
    int status = 0;
    if (usage_parse(&syntax, argc, argv, &trace, &line, &status))
        status =
            line.operands.count ? trace_all(&trace, &line.operands) : usage_fail(&syntax, NULL);
    command_line_free(&line);
    free(trace.home);
    return status;
}
