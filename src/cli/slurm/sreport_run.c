/* One of sreport's reports: its conditions, its period and its heading. */

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/units.h"
#include "cli/shared/client.h"
#include "cli/slurm/program.h"
#include "cli/slurm/prompt.h"
#include "cli/slurm/sacct_table.h"
#include "cli/slurm/sacct_tres.h"
#include "cli/slurm/setters.h"
#include "cli/slurm/sreport.h"
#include "cli/slurm/times.h"

#define RULE "--------------------------------------------------------------------------------"

enum { PERCENT_WIDTH = 20 };

static bool set_count(void *count, const char *value, struct error *err)
{
    return (number_parse(value, count) && *(int64_t *)count > 0) ||
           FAIL(err, ERR_BAD_VALUE, "TopCount is a number above 0");
}

#define OWN(field) offsetof(struct sreport, field)
#define LIST(field) OPTION_SETS_LIST(struct sreport, field)
#define FLAG(field) OPTION_SETS_FLAG(struct sreport, field)

/* The words after the report's name. */
static const struct option_def conditions[] = {
    {0, "Start", OPTION_VALUE, prompt_set_date, OWN(choice.since), .help = "by default, yesterday"},
    {0, "End", OPTION_VALUE, prompt_set_date, OWN(choice.until), .help = "by default, midnight"},
    {0, "Accounts", LIST(choice.accounts), .help = "these, with all beneath them"},
    {0, "Users", LIST(choice.users), .help = "these users"},
    {0, "QOS", LIST(choice.qos), .help = "these QoS"},
    {0, "Partitions", LIST(choice.queues), .help = "these partitions"},
    {0, "Format", OPTION_SETS_TEXT(struct sreport, format), .help = "the fields"},
    {0, "TopCount", OPTION_VALUE, set_count, OWN(top_count), .help = "how many TopUsage shows"},
    {0, "Clusters", OPTION_VALUE, option_check_cluster, .help = "this cluster's own name"},
    {0, "Tree", FLAG(as_tree), .help = "indent each account beneath its parent"},
    {0, "Group", FLAG(grouped), .help = "TopUsage adds up each user's accounts"},
    {0, "All_Clusters", ALREADY_SO("every cluster, of which there is one", NULL)},
    /* The rest are only for jobs' sizes. */
    {0, "Grouping", LIST(sizes.grouping),
     .help = "job: the CPU counts at which columns begin, or individual"},
    {0, "FlatView", FLAG(sizes.flat), .help = "job: a row for each account that has jobs"},
    {0, "AcctAsParent", FLAG(sizes.as_parents),
     .help = "job: a row for each child of the accounts"},
    {0, "PrintJobCount", FLAG(sizes.counts_jobs), .help = "job: count jobs, and not their time"},
    {0, "Jobs", OPTION_VALUE, sacct_add_jobs, OWN(sizes.jobs.jobs), .help = "job: these jobs"},
    {0, "Nodes", OPTION_VALUE, set_hosts, OWN(sizes.jobs.hosts),
     .help = "job: those on these nodes"},
    {0, "Wckeys", LIST(sizes.jobs.wckeys), .help = "job: those with these keys"},
    {0, "GID", OPTION_VALUE, sacct_add_groups, OWN(sizes.filters.gids),
     .help = "job: those of these groups"},
};
enum { OF_SIZES = 8 };

void sreport_describe_conditions(struct entries *entries)
{
    for (const struct option_def *def = conditions; def < conditions + COUNT_OF(conditions);
         def++) {
        char *term = text_format("%s%s", def->name, def->takes == OPTION_VALUE ? "=" : "");
        entries_add(entries, term, def->help, WORKS);
        free(term);
    }
}

void sreport_describe_reports(struct entries *entries)
{
    for (const struct report_kind *kind = report_kinds; kind->type; kind++) {
        char *term =
            text_format("%s %.*s", kind->type, (int)strcspn(kind->names, " "), kind->names);
        entries_add(entries, term, kind->help, WORKS);
        free(term);
    }
    entries_add(entries, "cluster UserUtilizationByWckey, WCKeyUtilizationByUser",
                "the hourly totals have no keys: use job SizesByWckey, with Users=", IS_REFUSED);
    entries_add(entries, "reservation Utilization",
                "past reservations are not kept: use sacct -o Reservation,CPUTimeRAW", IS_REFUSED);
}

static bool settle_period(struct usage_choice *choice, struct error *err)
{
    int64_t today = date_day_start(time(NULL));
    if (choice->since == UNSET)
        choice->since = date_day_start(today - 1);
    /* Slurm's default end is midnight, which leaves nothing of a period that starts today. */
    if (choice->until == UNSET)
        date_parse(choice->since < today ? "today" : "tomorrow", DATE_TODAY, &choice->until);
    return choice->until > choice->since ||
           FAIL(err, ERR_BAD_VALUE, "the period is empty: end= must be later than start=");
}

static const struct report_kind *find_kind(const struct strings *words, struct error *err)
{
    for (const struct report_kind *kind = report_kinds; words->count > 1 && kind->type; kind++)
        if (words_have(kind->type, words->items[0], true) &&
            words_have(kind->names, words->items[1], true))
            return kind;
    error_set(err, ERR_USAGE, "",
              "Not a valid report: Berth has cluster AccountUtilizationByUser, "
              "UserUtilizationByAccount and Utilization; job SizesByAccount, SizesByWckey and "
              "SizesByAccountAndWckey; and user TopUsage");
    return NULL;
}

static bool find_resources(struct sreport *sreport, struct error *err)
{
    struct strings all = {0};
    bool ok = true;
    tres_resources(&sreport->directory.cluster.resources, &all);
    VEC_EACH (tres, &sreport->tres) {
        size_t before = sreport->resources.count;
        VEC_EACH (resource, &all)
            if (words_have("ALL", *tres, false) || text_equal(tres_resource(*tres), *resource))
                strings_add(&sreport->resources, *resource);
        ok = ok &&
             (sreport->resources.count > before ||
              FAIL(err, ERR_BAD_VALUE, "No valid TRES '%.80s': see sacctmgr show tres", *tres));
    }
    if (!sreport->tres.count)
        strings_add(&sreport->resources, "ncpus");
    strings_free(&all);
    return ok;
}

/* In the units of usage: a size in mb, and a float in whole units. */
static void add_capacity(struct figure_list *capacity, const struct resources *offered)
{
    VEC_EACH (resource, offered) {
        int64_t unit = resource->type == RESOURCE_SIZE    ? MIB
                       : resource->type == RESOURCE_FLOAT ? FLOAT_UNIT
                                                          : 1;
        if (!words_have("ncpus mem nodect", resource->name, false))
            figures_add(capacity, resource->name, resource->amount / unit);
    }
}

static bool measure_cluster(struct figure_list *capacity, struct error *err)
{
    struct reply reply;
    bool ok = client_list_cluster(true, &reply);
    *err = reply.error;
    add_capacity(capacity, &reply.settings.rules.resources_available);
    VEC_EACH (node, &reply.nodes) {
        figures_add(capacity, "ncpus", node_total_cpus(node));
        figures_add(capacity, BILLING, node_total_cpus(node));
        figures_add(capacity, "mem", node_total_mem(node) / MIB);
        figures_add(capacity, "nodect", 1);
        add_capacity(capacity, &node->resources_available);
    }
    reply_free(&reply);
    return ok;
}

static bool choose_columns(struct sreport *sreport, const struct report_kind *kind)
{
    bool of_cpus = !sreport->tres.count;
    char *usual =
        text_format("%s,%s,%s,%s", kind->columns, of_cpus ? "" : "TresName", kind->figures,
                    of_cpus && text_equal(kind->figures, "Used") ? "Energy" : "");
    bool ok = sheet_add_columns(&sreport->sheet, sreport_fields, text_or(sreport->format, usual));
    struct strings figures = {0};
    strings_split(&figures, "Used,Allocated,Down,PLND Down,Idle,Planned,Reported", ",");
    VEC_EACH (title, &figures)
        if (sreport->time->with_percent && sreport->time->seconds)
            sheet_resize(&sreport->sheet, *title, PERCENT_WIDTH);
    if (sreport->as_tree)
        sheet_resize(&sreport->sheet, "Account", -PERCENT_WIDTH);
    strings_free(&figures);
    free(usual);
    return ok;
}

void sreport_print_heading(const struct sreport *sreport, const char *title, bool with_seconds,
                           const char *unit)
{
    const struct usage_choice *period = &sreport->choice;
    struct buf line = {0};
    date_format(period->since, &line);
    buf_add_text(&line, " - ");
    date_format(period->until - 1, &line);
    if (with_seconds)
        buf_printf(&line, " (%" PRId64 " secs)", period->until - period->since);
    if (!sreport->sheet.style.no_header)
        printf(RULE "\n%s %s\n%s\n" RULE "\n", title, line.data, unit);
    sheet_print_titles(&sreport->sheet);
    buf_free(&line);
}

static void print_usage_heading(const struct sreport *sreport, const struct report_kind *kind)
{
    const char *of = !sreport->time->seconds ? "" : sreport->tres.count ? "TRES " : "CPU ";
    char *top = text_format("Top %" PRId64 " Users", sreport->top_count);
    char *unit = text_format("Usage reported in %s%s", of, sreport->time->words);
    sreport_print_heading(sreport, text_or(kind->title, top), text_equal(kind->figures, "Used"),
                          unit);
    free(top);
    free(unit);
}

int sreport_run(struct sreport *sreport, const struct strings *words)
{
    struct error err;
    const struct report_kind *kind = find_kind(words, &err);
    if (!kind)
        return complain_of(&err);
    struct option_table table = {conditions,
                                 COUNT_OF(conditions) - (kind->sizes_by ? 0 : OF_SIZES)};
    if (!prompt_read_conditions(&table, sreport, words->items + 2, words->count - 2, &err) ||
        !settle_period(&sreport->choice, &err))
        return complain_of(&err);
    if (kind->sizes_by)
        return sreport_sizes(sreport, kind);
    if (!choose_columns(sreport, kind))
        return 1;
    if (!usage_read(&sreport->choice, &sreport->directory))
        return complain_of_refusal("sreport: error: ", &sreport->directory.cluster.error);
    if (!find_resources(sreport, &err) || !measure_cluster(&sreport->capacity, &err))
        return complain_of(&err);
    print_usage_heading(sreport, kind);
    kind->print(sreport);
    return 0;
}
