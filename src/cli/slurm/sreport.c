/* sreport: its options, and the commands that it reads. */

#include "cli/slurm/sreport.h"

#include <stdlib.h>

#include "cli/slurm/commands.h"
#include "cli/slurm/program.h"
#include "cli/slurm/prompt.h"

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
    for (size_t i = 0; i < COUNT_OF(time_forms); i++) {
        if (words_have(time_forms[i].name, value, true)) {
            *(const struct time_form **)target = &time_forms[i];
            return true;
        }
    }
    return FAIL(err, ERR_BAD_VALUE,
                "unknown time format %.80s: give Seconds, Minutes, Hours, Percent, SecPer, MinPer "
                "or HourPer",
                value);
}

static const struct option_def defs[] = {
    SHEET_ROWS(struct sreport, sheet.style),
    {'t', NULL, OPTION_VALUE, set_time_form, offsetof(struct sreport, time), "hours",
     "the unit: seconds, minutes, hours, percent, SecPer, MinPer or HourPer"},
    {'T', "tres", OPTION_SETS_LIST(struct sreport, tres), "cpu,gres/gpu", "what to report, or ALL",
     "SREPORT_TRES"},
    PROGRAM_ROWS('h'),
    {'a', "all_clusters", ALREADY_SO("every cluster, of which there is one", NULL)},
    {'Q', "quiet", ALREADY_SO("print no notices: there are none", NULL)},
    {'i', "immediate", OPTION_FLAG, OPTION_NO_EFFECT("a report changes nothing, so it never asks")},
    {'s', "sort", OPTION_VALUE, OPTION_REFUSED("each report has one order: use -P, and sort that")},
    FEDERATION_ROWS("SREPORT"),
    VERBOSE_ROW,
};
const struct option_table sreport_options = OPTION_TABLE(defs);

static int run_report(const struct sreport *options, const struct strings *words)
{
    struct sreport sreport = {
        .sheet.style = options->sheet.style,
        .choice = {.since = UNSET, .until = UNSET},
        .tres = options->tres,
        .time = options->time,
        .top_count = 10,
    };
    int status = sreport_run(&sreport, words);
    VEC_EACH (figure, &sreport.capacity)
        object_free(&figure_schema, figure);
    VEC_FREE(&sreport.capacity);
    sheet_free(&sreport.sheet);
    usage_choice_free(&sreport.choice);
    directory_free(&sreport.directory);
    selection_free(&sreport.sizes.jobs);
    sacct_filters_free(&sreport.sizes.filters);
    strings_free(&sreport.sizes.grouping);
    strings_free(&sreport.resources);
    free(sreport.format);
    return status;
}

static int run_command(void *state, const struct strings *words)
{
    struct sreport *options = state;
    const char *word = words->items[0];
    struct error err;
    if (words_have("time", word, true) && words->count == 2)
        return set_time_form(&options->time, words->items[1], &err) ? 0 : complain_of(&err);
    if (words_have("help", word, true))
        manual_print_help(&sreport_manual, "sreport", stdout);
    else if (words_have("version", word, true))
        program_print_version();
    else if (words_have("nonparsable", word, false))
        options->sheet.style.parsable = options->sheet.style.parsable_to_end = false;
    else if (!prompt_set_flag(&sreport_options, options, words))
        return run_report(options, words);
    return 0;
}

int sreport_main(int argc, char **argv)
{
    struct sreport options = {.time = time_forms};
    struct strings words = {0};
    int status = program_start(&sreport_manual, argv, &options, &words);
    if (status == GO_ON)
        status = prompt_run(run_command, &options, &words);
    strings_free(&options.tres);
    strings_free(&words);
    return status;
}
