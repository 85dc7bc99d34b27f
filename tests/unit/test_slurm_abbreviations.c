/* Whatever shortened option Slurm 22.05 takes must mean the same here. */

#include <stdlib.h>
#include <string.h>

#include "cli/slurm/commands.h"
#include "unit.h"

/* Its long options. Names of one option are joined by =. */
static const char *const slurm_options[][2] = {
    {"squeue", "accounts all array array-unique Format format federation help hide iterate jobs "
               "local long licenses cluster=clusters me name noconvert node=nodes=nodelist "
               "noheader partitions priority qos reservation sib=sibling sort start steps states "
               "usage user=users verbose version json yaml"},
    {"sinfo", "all dead exact federation help hide iterate local long cluster=clusters nodes "
              "noconvert noheader Node format Format partition responding list-reasons summarize "
              "sort states reservation usage verbose version json yaml"},
    {"sacct", "allusers accounts allocations brief batch-script completion constraints delimiter "
              "duplicates federation helpformat=help-fields endtime env-vars file flags gid=group "
              "help local name nnodes ncpus jobs timelimit-min timelimit-max long allclusters "
              "cluster=clusters nodelist noconvert units noheader fields=format parsable parsable2 "
              "qos partition reason state starttime truncate uid=user use-local-uid usage verbose "
              "version wckeys whole-hetjob associations json yaml"},
    {"scontrol", "all cluster=clusters details federation future help=usage hide local oneliner "
                 "quiet sibling uid verbose version"},
    {"scancel",
     "account batch ctld full help hurry interactive cluster=clusters jobname=name me nodelist "
     "partition qos quiet reservation sibling signal state usage user verbose version wckey"},
    {"sacctmgr", "help immediate noheader oneliner parsable parsable2 quiet readonly associations "
                 "verbose version"},
    {"sshare", "accounts all helpformat long partition cluster=clusters noheader format parsable "
               "parsable2 users Users verbose version help usage"},
    {"sprio", "noheader jobs long cluster=clusters norm format sort partition user=users verbose "
              "version weights federation help local sib=sibling usage"},
    {"sreport", "all_clusters cluster federation help=usage immediate local noheader parsable "
                "parsable2 quiet sort tres verbose version"},
    {"sstat", "allsteps helpformat help jobs noheader fields=format noconvert pidformat parsable "
              "parsable2 usage verbose version"},
    {"sdiag",
     "all help reset sort-by-id cluster=clusters sort-by-time sort-by-time2 usage version"},
};

static const struct option_def *scan(const struct option_table *table, const char *name)
{
    char *words[] = {text_format("--%s", name), (char[]){"value"}};
    struct command_line line = {0};
    struct error err;
    bool ok = options_scan(table, words, COUNT_OF(words), OPTIONS_ANYWHERE, &line, &err);
    const struct option_def *def = ok ? line.uses.items[0].def : NULL;
    command_line_free(&line);
    free(words[0]);
    return def;
}

static size_t options_starting(const struct strings *options, const char *start)
{
    char *later = text_format("=%s", start);
    size_t count = 0;
    VEC_EACH (option, options)
        count += text_after(*option, start) || strstr(*option, later);
    free(later);
    return count;
}

static void check_name(const struct option_table *table, const struct strings *options, char *name,
                       struct buf *faults)
{
    const struct option_def *whole = scan(table, name);
    if (!whole)
        buf_printf(faults, " --%s is unknown", name);
    for (size_t size = strlen(name) - 1; whole && size > 0; size--) {
        name[size] = '\0';
        const struct option_def *def = scan(table, name);
        if (options_starting(options, name) == 1 &&
            !(def && def->apply == whole->apply && def->offset == whole->offset))
            buf_printf(faults, " --%s is not --%s", name, whole->name);
    }
}

static void test_every_start_means_the_same(void **state)
{
    struct buf faults = {0};
    for (size_t i = 0; i < COUNT_OF(slurm_options); i++) {
        const struct command *command = slurm_commands;
        struct strings options = {0};
        struct strings names = {0};
        while (!text_equal(command->name, slurm_options[i][0]))
            command++;
        strings_split(&options, slurm_options[i][1], " ");
        strings_split(&names, slurm_options[i][1], " =");
        VEC_EACH (name, &names)
            check_name(command->manual->options, &options, *name, &faults);
        strings_free(&options);
        strings_free(&names);
    }
    assert_string_equal(buf_text(&faults), "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_every_start_means_the_same)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
