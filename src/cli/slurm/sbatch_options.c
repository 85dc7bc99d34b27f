#include "cli/slurm/sbatch_options.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/ranges.h"
#include "base/units.h"
#include "cli/shared/array_list.h"
#include "cli/slurm/commands.h"
#include "cli/slurm/depend.h"
#include "cli/slurm/job_draft_values.h"
#include "cli/slurm/names.h"
#include "cli/slurm/setters.h"

/* INDICES[%LIMIT], where the indices may be in brackets. */
static bool set_array(void *target, const char *value, struct error *err)
{
    struct job *job = target;
    struct buf plain = {0};
    struct ints indices = {0};
    for (const char *c = value; *c; c++)
        buf_add(&plain, c, !strchr("[]", *c));
    text_give(&job->array_indices, buf_take(&plain));
    char *limit = strchr(job->array_indices, '%');
    job->array_limit = 0;
    if (limit)
        *limit++ = '\0';
    bool ok = array_list_fits(job->array_indices, err) &&
              ranges_parse(job->array_indices, MOST_ARRAY_INDICES, &indices, err);
    if (ok && limit && (!number_parse(limit, &job->array_limit) || job->array_limit < 0))
        ok = FAIL(err, ERR_BAD_VALUE, "'%.80s' is not a number of tasks to run at once", limit);
    VEC_FREE(&indices);
    return ok ||
           FAIL(err, ERR_BAD_VALUE, BATCH_REFUSED "Invalid job array specification\n%s", err->text);
}

static bool set_wrap(void *state, const char *value, struct error *err)
{
    struct sbatch *sbatch = state;
    struct buf *script = &sbatch->draft.request.files.script;
    buf_clear(script);
    buf_printf(script, "#!/bin/sh\n# This script was created by sbatch --wrap.\n\n%s\n", value);
    sbatch->wrapped = true;
    return true;
}

/* A file, or the number of a descriptor, with a NUL after each NAME=VALUE. */
static bool set_export_file(void *state, const char *value, struct error *err)
{
    struct sbatch *sbatch = state;
    struct buf file = {0};
    int64_t fd;
    bool ok = number_parse(value, &fd) && fd > STDERR_FILENO && fd <= INT32_MAX
                  ? fd_read_all((int)fd, "that descriptor", CONTEXT_LIMIT, &file, err)
                  : file_read(value, CONTEXT_LIMIT, &file, err);
    strings_free(&sbatch->exported);
    for (size_t at = 0; ok && at < file.size; at += strlen(file.data + at) + 1)
        if (strchr(file.data + at, '='))
            strings_add(&sbatch->exported, file.data + at);
    sbatch->has_export_file = true;
    buf_free(&file);
    return ok;
}

#define OWN(field) offsetof(struct sbatch, field)
#define JOB(field) OWN(draft.request.job.field)

static const struct option_def defs[] = {
    {'a', "array", ROW_VALUE(set_array, OWN(draft.request.job)), "1-10%2",
     "array indices, and how many at once", "SBATCH_ARRAY_INX"},
    {'e', "error", ROW_VALUE(set_text, JOB(error_path)), "%x-%j.err", "the file for standard error",
     "SBATCH_ERROR"},
    {0, "export", ROW_VALUE(set_text, OWN(export)), "ALL,A=1", "variables to pass on, or NONE",
     "SBATCH_EXPORT"},
    {0, "export-file", ROW_VALUE(set_export_file, 0), "job.env",
     "pass on the variables in this file or descriptor, between NULs, in place of the shell's"},
    {0, "get-user-env", OPTION_OPTIONAL_VALUE, option_set_flag, OWN(draft.context.login), NULL,
     "start from the login environment", "SBATCH_GET_USER_ENV",
     "the script runs under a login shell on its node, so a timeout or mode is not read"},
    {0, "ignore-pbs", ROW_FLAG(OWN(ignore_pbs)), NULL, "do not read #PBS lines",
     "SBATCH_IGNORE_PBS"},
    {'i', "input", ROW_VALUE(set_text, JOB(input_path)), "data.txt", "the file for standard input",
     "SBATCH_INPUT"},
    {0, "kill-on-invalid-dep", ROW_VALUE(set_kill_on_invalid, OWN(draft.request.job)), "yes",
     "cancel the job if its dependency fails"},
    {0, "no-requeue", OPTION_FLAG, clear_flag, JOB(rerunnable), NULL, "never run the job again",
     "SBATCH_NO_REQUEUE"},
    {0, "open-mode", ROW_VALUE(set_open_mode, JOB(open_mode)), "append",
     "append to or truncate the output", "SBATCH_OPEN_MODE"},
    {'o', "output", ROW_VALUE(set_text, JOB(output_path)), "%x-%j.out",
     "the file for standard output", "SBATCH_OUTPUT"},
    {0, "parsable", ROW_FLAG(OWN(parsable)), NULL, "print only the job's id"},
    {0, "propagate", OPTION_OPTIONAL_VALUE, set_propagate, OWN(draft.context.limits),
     "STACK,NOFILE", PROPAGATE_HELP, .note = PROPAGATE_NOTE},
    {0, "requeue", ROW_FLAG(JOB(rerunnable)), NULL, "the job may be run again", "SBATCH_REQUEUE"},
    {0, "test-only", ROW_FLAG(OWN(test_only)), NULL, "say when it would start, and submit nothing"},
    {'W', "wait", ROW_FLAG(OWN(wait)), NULL, "wait for the job, and exit with its status",
     "SBATCH_WAIT"},
    {0, "wrap", ROW_VALUE(set_wrap, 0), "'make all'", "run a command line instead of a script"},
    {0, "wait-all-nodes", ROW_WAIT_ALL_NODES, "SBATCH_WAIT_ALL_NODES"},

    {0, "batch", OPTION_VALUE, .variable = "SBATCH_BATCH",
     OPTION_NO_EFFECT("the script runs on the job's first node")},
    {'I', "immediate", OPTION_FLAG,
     OPTION_REFUSED("it is retired: ask with --test-only, or give --deadline"), WHOLE_NAME},
    {0, "jobid", OPTION_VALUE, OPTION_REFUSED("it is retired: use srun --jobid"), WHOLE_NAME},
};

const struct option_table sbatch_options = OPTION_TABLE(defs);

const struct draft_command sbatch_command = {
    .manual = &sbatch_manual,
    .other_variables = site_variables,
    .refused = BATCH_REFUSED,
};
