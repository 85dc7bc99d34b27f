/* The command line of a backup or a restore. */

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/units.h"
#include "command/subcommand.h"
#include "server/backup.h"

#define LARGEST_ID INT64_C(2000000000)

static bool set_next_id(void *target, const char *value, struct error *err)
{
    int64_t *id = target;
    return (number_parse(value, id) && *id > 0 && *id <= LARGEST_ID) ||
           FAIL(err, ERR_USAGE, "--next-job-id takes a number from 1 to %" PRId64, LARGEST_ID);
}

#define FLAG(field) OPTION_SETS_FLAG(struct copy_options, field), NULL
#define STORE \
    OPTION_SETS_TEXT(struct copy_options, store), "sqlite", \
        "that, or postgresql://...; by default, that of this host's server"

static const struct option_def backup_options[] = {
    {0, "store", STORE},
    {0, "replace", FLAG(replace), "overwrite FILE"},
    {0, "json", FLAG(json), "report as JSON"},
};

const struct manual backup_manual = {
    .usage = "[--store STORE] [--replace] [--json] FILE",
    .about =
        "Copies one moment of a cluster, which may be running, to a file that only you can read.",
    .example = "berth backup nightly.berth",
    .options = &(const struct option_table)OPTION_TABLE(backup_options),
};

static const struct option_def restore_options[] = {
    {0, "store", STORE},
    {0, "replace", FLAG(replace), "destroy the cluster that the store holds"},
    {0, "paused", FLAG(pause),
     "turn scheduling off, so that you can delete jobs that have run since"},
    {0, "next-job-id", OPTION_VALUE, set_next_id, offsetof(struct copy_options, next_job_id),
     "5000", "go on from there, instead of skipping the ids that may have been used since"},
    {0, "json", FLAG(json), "report as JSON"},
};

const struct manual restore_manual = {
    .usage = "[--store STORE] [--replace] [--paused] [OPTION]... FILE",
    .about =
        "Opens a backup in a store, which this host's server then uses. Stop every server first.",
    .example = "berth restore --paused nightly.berth",
    .options = &(const struct option_table)OPTION_TABLE(restore_options),
};

static bool check_files(const struct strings *files, struct error *err)
{
    if (files->count == 0 || !*files->items[0])
        return FAIL(err, ERR_USAGE, "name the backup's file");
    return (files->count == 1 && !store_is_shared(files->items[0])) ||
           FAIL(err, ERR_USAGE, "name one file; a store's address goes after --store");
}

int copy_command_main(const struct manual *manual, copy_command *run, int argc, char **argv)
{
    struct copy_options options = {0};
    struct strings files = {0};
    struct error err;
    berth_parse(manual, argc, argv, &options, &files);
    berth_hide_secrets(argc, argv);
    if (!check_files(&files, &err))
        berth_fail_usage(manual, &err);
    options.file = files.items[0];
    bool ok = run(&options, &err);
    free(options.store);
    strings_free(&files);
    return ok ? 0 : berth_fail(&err);
}

void copy_print_json(const struct store_summary *summary)
{
    printf("{\"taken\": %" PRId64 ", \"epoch\": %" PRId64 ", \"jobs\": %" PRId64
           ", \"finished_jobs\": %" PRId64 ", \"next_job_id\": %" PRId64 "}\n",
           summary->copied, summary->epoch, summary->jobs, summary->finished_jobs,
           summary->last_job_id + 1);
}
