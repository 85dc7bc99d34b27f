/* sreport: its command line, its period and its heading. */

#include "cli/slurm/sreport.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/units.h"
#include "cli/shared/client.h"
#include "cli/slurm/commands.h"
#include "cli/slurm/program.h"
#include "cli/slurm/sacct_tres.h"
#include "cli/slurm/times.h"

#define RULE "--------------------------------------------------------------------------------"

enum { DAY = 86400, PERCENT_WIDTH = 20 };

static const struct time_form time_forms[] = {
    {"Minutes", "Minutes", 60},
    {"Seconds", "Seconds", 1},
    {"Hours", "Hours", 3600},
    {"Percent", "Percentage of Total", 0, true},
    {"MinPer", "Minutes/Percentage of Total", 60, true},
    {"SecPer", "Seconds/Percentage of Total", 1, true},
    {"HourPer", "Hours/Percentage of Total", 3600, true},
};

static bool set_time_form(void *target, const char *value, struct error *err)
{
    const struct time_form **chosen = target;
    for (*chosen = time_forms; *chosen < time_forms + COUNT_OF(time_forms); ++*chosen)
        if (words_have((*chosen)->name, value, true))
            return true;
    return FAIL(err, ERR_BAD_VALUE,
                "unknown time format %.80s: give Seconds, Minutes, Hours, Percent, SecPer, MinPer "
                "or HourPer",
                value);
}

static const struct option_def defs[] = {
    SHEET_ROWS(struct sreport, sheet.style),
    {'t', NULL, OPTION_VALUE, set_time_form, offsetof(struct sreport, time), "hours", "the unit"},
    {'T', "tres", OPTION_SETS_LIST(struct sreport, tres), "cpu,gres/gpu", "what to report, or ALL",
     "SREPORT_TRES"},
    PROGRAM_ROWS('h'),
    {'a', "all_clusters", OPTION_FLAG, option_already_so},
    {0, "local", OPTION_FLAG, option_already_so},
    {'Q', "quiet", OPTION_FLAG, option_already_so},
    VERBOSE_ROW,
};

#define REPORTS \
    "cluster AccountUtilizationByUser, cluster UserUtilizationByAccount, cluster Utilization and " \
    "user TopUsage"

const struct option_table sreport_options = OPTION_TABLE(defs);

static bool set_date(void *when, const char *value, struct error *err)
{
    return date_parse(value, DATE_TODAY, when) ||
           FAIL(err, ERR_BAD_VALUE, "Invalid time specification: %.80s", value);
}

static bool set_count(void *count, const char *value, struct error *err)
{
    return (number_parse(value, count) && *(int64_t *)count > 0) ||
           FAIL(err, ERR_BAD_VALUE, "TopCount is a number above 0");
}

#define OWN(field) offsetof(struct sreport, field)

/* The words after the report's name. */
static const struct option_def conditions[] = {
    {0, "Start", OPTION_VALUE, set_date, OWN(choice.since)},
    {0, "End", OPTION_VALUE, set_date, OWN(choice.until)},
    {0, "Accounts", OPTION_SETS_LIST(struct sreport, choice.accounts)},
    {0, "Users", OPTION_SETS_LIST(struct sreport, choice.users)},
    {0, "QOS", OPTION_SETS_LIST(struct sreport, choice.qos)},
    {0, "Format", OPTION_SETS_TEXT(struct sreport, format)},
    {0, "TopCount", OPTION_VALUE, set_count, OWN(top_count)},
    {0, "Clusters", OPTION_VALUE, option_check_cluster},
    {0, "Tree", OPTION_SETS_FLAG(struct sreport, as_tree)},
    {0, "Group", OPTION_SETS_FLAG(struct sreport, grouped)},
    {0, "All_Clusters", OPTION_FLAG, option_already_so},
};

static bool take_condition(struct sreport *sreport, char *word, struct error *err)
{
    char *value = strchr(word, '=');
    if (value)
        *value++ = '\0';
    for (const struct option_def *def = conditions; def < conditions + COUNT_OF(conditions); def++)
        if (words_have(def->name, word, true) && (def->takes == OPTION_VALUE) == (value != NULL))
            return def->apply((char *)sreport + def->offset, value, err);
    return FAIL(err, ERR_USAGE, "Unknown condition: %.80s\nSee sreport --help", word);
}

static bool settle_period(struct usage_choice *choice, struct error *err)
{
    int64_t today;
    date_parse("today", DATE_TODAY, &today);
    if (choice->since == UNSET)
        choice->since = today - DAY;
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
    error_set(err, ERR_USAGE, "", "Not a valid report: Berth has " REPORTS);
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

static void print_heading(const struct sreport *sreport, const struct report_kind *kind)
{
    const struct usage_choice *period = &sreport->choice;
    struct buf line = {0};
    if (kind->title)
        buf_printf(&line, "%s ", kind->title);
    else
        buf_printf(&line, "Top %" PRId64 " Users ", sreport->top_count);
    date_format(period->since, &line);
    buf_add_text(&line, " - ");
    date_format(period->until - 1, &line);
    if (text_equal(kind->figures, "Used"))
        buf_printf(&line, " (%" PRId64 " secs)", period->until - period->since);
    printf(RULE "\n%s\nUsage reported in %s%s\n" RULE "\n", line.data,
           !sreport->time->seconds ? ""
           : sreport->tres.count   ? "TRES "
                                   : "CPU ",
           sreport->time->words);
    buf_free(&line);
}

static int run(struct sreport *sreport, const struct strings *words)
{
    struct error err;
    const struct report_kind *kind = find_kind(words, &err);
    bool ok = kind;
    for (size_t i = 2; ok && i < words->count; i++)
        ok = take_condition(sreport, words->items[i], &err);
    if (!ok || !settle_period(&sreport->choice, &err))
        return complain_of(&err);
    if (!choose_columns(sreport, kind))
        return 1;
    if (!usage_read(&sreport->choice, &sreport->directory))
        return complain_of_refusal("sreport: error: ", &sreport->directory.cluster.error);
    if (!find_resources(sreport, &err) || !measure_cluster(&sreport->capacity, &err))
        return complain_of(&err);
    if (!sreport->sheet.style.no_header)
        print_heading(sreport, kind);
    sheet_print_titles(&sreport->sheet);
    kind->print(sreport);
    return 0;
}

int sreport_main(int argc, char **argv)
{
    struct sreport sreport = {
        .choice = {.since = UNSET, .until = UNSET}, .time = time_forms, .top_count = 10};
    struct strings words = {0};
    int status = program_start(&sreport_manual, argv, &sreport, &words);
    if (status == GO_ON)
        status = run(&sreport, &words);
    VEC_EACH (figure, &sreport.capacity)
        object_free(&figure_schema, figure);
    VEC_FREE(&sreport.capacity);
    sheet_free(&sreport.sheet);
    usage_choice_free(&sreport.choice);
    directory_free(&sreport.directory);
    strings_free(&sreport.tres);
    strings_free(&sreport.resources);
    strings_free(&words);
    free(sreport.format);
    return status;
}
