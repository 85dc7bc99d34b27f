/* sbatch: submits a script. Its #SBATCH lines are applied first, then its #PBS lines, then SBATCH_*
 * variables, then the command line, so that each overrides those before it. */

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/units.h"
#include "cli/shared/blame.h"
#include "cli/shared/client.h"
#include "cli/shared/script.h"
#include "cli/shared/submission.h"
#include "cli/slurm/allocation_request.h"
#include "cli/slurm/commands.h"
#include "cli/slurm/export.h"
#include "cli/slurm/sbatch_pbs.h"
#include "cli/slurm/setters.h"
#include "command/report.h"
#include "model/mail.h"

/* One that is not here may be in the folder that -D names, or on the PATH. */
static char *find_script(const struct job_draft *draft, const char *name)
{
    const struct option_use *folder = find_use(&draft->line, "chdir");
    struct strings folders = {0};
    char *path = NULL;
    if (access(name, F_OK) == 0)
        return text_copy(name);
    if (folder)
        strings_add(&folders, folder->value);
    if (!strchr(name, '/'))
        strings_split(&folders, text_or(getenv("PATH"), ""), ":");
    for (size_t i = 0; !path && i < folders.count; i++) {
        char *whole = path_absolute(draft->request.job.submit_dir, folders.items[i]);
        path = path_absolute(whole, name);
        if (access(path, F_OK) != 0)
            text_set(&path, NULL);
        free(whole);
    }
    strings_free(&folders);
    return path ? path : text_copy(name);
}

static int read_script(const char *path, struct buf *script)
{
    struct error err;
    if (!script_read(path, script, &err))
        return err.code == ERR_SYSTEM && path
                   ? complain("Unable to open file %s\n%s", path, err.text)
                   : complain_of(&err);
    if (script->size == 0)
        return complain("Batch script is empty!");
    if (strspn(script->data, " \t\r\n") == script->size)
        return complain("Batch script contains only whitespace!");
    if (!text_after(script->data, "#!"))
        return complain("This does not look like a batch script.  The first\n"
                        "line must start with #! followed by the path to an interpreter.\n"
                        "For instance: #!/bin/sh");
    return GO_ON;
}

void sbatch_point_at_line(const struct sbatch *sbatch, int number)
{
    struct buf text = {0};
    script_line(&sbatch->draft.request.files.script, number, &text);
    report("In line %d of the script: %.200s", number, buf_text(&text));
    buf_free(&text);
}

static int apply_options(struct sbatch *sbatch, const struct command_line *line)
{
    int bad_line = 0;
    int status = job_draft_apply(&sbatch->draft, line, &bad_line);
    if (bad_line)
        sbatch_point_at_line(sbatch, bad_line);
    return status;
}

static int complain_of_directive(const struct sbatch *sbatch, const char *path, int number,
                                 const struct error *err)
{
    bool open_quote = text_equal(err->subject, "quote");
    bool is_component = text_equal(err->text, "hetjob") || text_equal(err->text, "packjob");
    if (open_quote)
        report("sbatch: fatal: %s: line %d: Unmatched quote", text_or(path, "stdin"), number);
    else if (is_component)
        complain("Berth does not support heterogeneous jobs: " NO_HETEROGENEOUS);
    else if (text_equal(err->subject, "operand"))
        complain("Invalid directive found in batch script: %s\nthat word belongs to no option: "
                 "begin an option with --, and quote a value that has spaces",
                 err->text);
    else
        complain_of_scan(err);
    if (*err->subject && !is_component)
        report("For example: #SBATCH --job-name=\"two words\"");
    sbatch_point_at_line(sbatch, number);
    return open_quote ? 1 : EXIT_BAD_OPTION;
}

static int apply_directives(struct sbatch *sbatch, const char *path)
{
    const struct directive_syntax syntax = {"#SBATCH", false, &sbatch->draft.program.options};
    struct command_line line = {0};
    struct error err;
    int bad_line;
    bool scanned =
        script_scan(&sbatch->draft.request.files.script, &syntax, &line, &bad_line, &err);
    const struct option_use *wrap = find_use(&line, "wrap");
    /* A bad value before the word that stopped the scan is the likelier cause: `--time = 10`. */
    int status = wrap ? complain("--wrap cannot be a directive: remove it from line %d", wrap->line)
                      : apply_options(sbatch, &line);
    if (status == GO_ON && !scanned)
        status = complain_of_directive(sbatch, path, bad_line, &err);
    command_line_free(&line);
    return status;
}

/* With no options to know, a scan fails at the first directive. */
static bool has_lsf_directives(const struct sbatch *sbatch)
{
    const struct option_table none = {sbatch->draft.program.options.defs, 0};
    const struct directive_syntax syntax = {"#BSUB", false, &none};
    struct command_line line = {0};
    struct error err;
    int number;
    bool found = !script_scan(&sbatch->draft.request.files.script, &syntax, &line, &number, &err);
    command_line_free(&line);
    return found;
}

static void note_no_effect(struct sbatch *sbatch)
{
    struct job *job = &sbatch->draft.request.job;
    if (!mail_list_is_plain(job->mail_users))
        strings_add(&job->no_effect, "--mail-user");
    if (!sbatch->ignore_pbs && has_lsf_directives(sbatch))
        strings_add(&job->no_effect, "#BSUB");
}

static void describe_command(struct sbatch *sbatch, const struct strings *operands)
{
    struct job *job = &sbatch->draft.request.job;
    const char *path = operands->count ? operands->items[0] : NULL;
    if (!job->name)
        text_set(&job->name, path ? basename(path) : sbatch->wrapped ? "wrap" : "sbatch");
    if (!path)
        return;
    struct buf command = {0};
    if (!strchr("./", path[0]))
        buf_printf(&command, "%s/", text_equal(job->submit_dir, "/") ? "" : job->submit_dir);
    strings_join(operands, " ", &command);
    job->command = buf_take(&command);
    for (size_t i = 1; i < operands->count; i++)
        strings_add(&sbatch->draft.context.args, operands->items[i]);
}

static void settle_paths(struct job *job)
{
    const char *usual = job->array_indices ? "slurm-%A_%a.out" : "slurm-%j.out";
    const char *output = text_or(job->output_path, usual);
    text_give(&job->workdir, path_absolute(job->submit_dir, text_or(job->workdir, ".")));
    text_give(&job->error_path, file_pattern(job->workdir, text_or(job->error_path, output)));
    text_give(&job->output_path, file_pattern(job->workdir, output));
    if (job->input_path)
        text_give(&job->input_path, file_pattern(job->workdir, job->input_path));
    job->join = text_equal(job->error_path, job->output_path) ? JOIN_TO_OUTPUT : JOIN_NONE;
}

static bool ignores_pbs(const struct sbatch *sbatch)
{
    const char *variable = getenv("SBATCH_IGNORE_PBS");
    bool on = true;
    return sbatch->ignore_pbs || find_use(&sbatch->draft.line, "ignore-pbs") ||
           (variable && (!boolean_parse(variable, &on) || on));
}

static int apply_script(struct sbatch *sbatch, char **path)
{
    if (path)
        text_give(path, find_script(&sbatch->draft, *path));
    int status = read_script(path ? *path : NULL, &sbatch->draft.request.files.script);
    status = status == GO_ON ? job_draft_become_early(&sbatch->draft) : status;
    status = status == GO_ON ? apply_directives(sbatch, path ? *path : NULL) : status;
    return status == GO_ON && !ignores_pbs(sbatch) ? sbatch_apply_pbs(sbatch) : status;
}

static int prepare(struct sbatch *sbatch, const struct command_line *line)
{
    int status = GO_ON;
    if (!find_use(line, "wrap"))
        status = apply_script(sbatch, line->operands.count ? line->operands.items : NULL);
    else if (line->operands.count)
        status = complain("Script arguments not permitted with --wrap option");
    status = status == GO_ON ? job_draft_apply_all(&sbatch->draft) : status;
    if (status != GO_ON)
        return status;
    describe_command(sbatch, &line->operands);
    settle_paths(&sbatch->draft.request.job);
    export_variables(sbatch->export, sbatch->has_export_file ? &sbatch->exported : NULL,
                     &sbatch->draft.context);
    if (sbatch->draft.distribution != DISTRIBUTE_BLOCK)
        job_draft_step_variables(&sbatch->draft, &sbatch->draft.context.env);
    note_no_effect(sbatch);
    return job_draft_settle(&sbatch->draft);
}

static void warn(const struct sbatch *sbatch)
{
    if (isatty(STDERR_FILENO))
        job_draft_warn_of_nodes(&sbatch->draft.shape);
    submission_warn("sbatch", &sbatch->draft.request.job.no_effect);
}

static void print_id(const struct sbatch *sbatch, int64_t id)
{
    printf("%s%" PRId64, sbatch->parsable ? "" : "Submitted batch job ", id);
    if (chosen_cluster())
        printf("%s%s", sbatch->parsable ? ";" : " on cluster ", chosen_cluster());
    putchar('\n');
}

static int await_job(int64_t id)
{
    struct reply reply;
    int status;
    fflush(stdout);
    if (client_wait_job(id, &reply)) {
        const struct run *run = &reply.jobs.items[0].run;
        status = run->exit_code ? (int)run->exit_code : run->outcome != OUTCOME_COMPLETED;
    } else {
        status = complain_of_refusal("sbatch: error: ", &reply.error);
    }
    reply_free(&reply);
    return status;
}

static void blame(const struct sbatch *sbatch, const struct command_line *line,
                  const struct error *refusal)
{
    static const struct suspect suspects[] = {
        {ERR_UNKNOWN_QUEUE, NULL, "--partition"},
        {ERR_QUEUE_DISABLED, NULL, "--partition"},
        {ERR_DENIED, "", "--partition"},
        {ERR_DENIED, "nice", "--nice"},
        {ERR_UNKNOWN_NODE, NULL, "--nodelist", ""},
        {ERR_UNKNOWN_NODE, NULL, "--exclude", ""},
        {ERR_UNKNOWN_NODE, NULL, "--nodelist"},
        {ERR_UNKNOWN_NODE, NULL, "--exclude"},
        {ERR_UNFIT, "mem", "--mem"},
        {ERR_UNFIT, "mem", "--mem-per-cpu"},
        {ERR_UNFIT, "ncpus", "--cpus-per-task"},
        {ERR_UNFIT, "ncpus", "--ntasks-per-node"},
        {ERR_UNFIT, "ncpus", "--ntasks"},
        {ERR_UNFIT, "ncpus", "--mincpus"},
        {ERR_UNFIT, NULL, "--gres"},
        {ERR_UNKNOWN_FEATURE, NULL, "--constraint"},
        {ERR_UNKNOWN_RESOURCE, NULL, "--licenses", ""},
        {ERR_UNKNOWN_RESOURCE, NULL, "--gres"},
        {ERR_UNKNOWN_ACCOUNT, NULL, "--account"},
        {ERR_UNKNOWN_QOS, NULL, "--qos"},
        {ERR_BAD_DEPENDENCY, NULL, "--dependency"},
        {ERR_ARRAY_TOO_LARGE, NULL, "--array"},
        {ERR_BAD_VALUE, "min_walltime", "--time-min"},
        {ERR_BAD_VALUE, "nodect", "--nodes"},
        {0},
    };
    const struct directive_syntax syntax = {"#SBATCH", false, &sbatch->draft.program.options};
    if (!sbatch_blame_pbs(sbatch, refusal))
        blame_directive(&sbatch->draft.request.files.script, &syntax, line, suspects, refusal);
}

static int submit(struct sbatch *sbatch, const struct command_line *line)
{
    struct reply reply;
    int status = 0;
    if (!submission_send(&sbatch->draft.request, &sbatch->draft.context, &reply)) {
        status = chosen_status(EXIT_ERROR, job_draft_refused(&sbatch->draft, &reply.error));
        blame(sbatch, line, &reply.error);
    } else if (!sbatch->draft.quiet) {
        warn(sbatch);
        print_id(sbatch, reply.job_id);
    }
    if (status == 0 && sbatch->wait)
        status = await_job(reply.job_id);
    reply_free(&reply);
    return status;
}

int sbatch_main(int argc, char **argv)
{
    struct sbatch sbatch = {0};
    const struct command_line *line = &sbatch.draft.line;
    int status = job_draft_start(&sbatch.draft, &sbatch_command, argv);
    if (status == GO_ON)
        status = prepare(&sbatch, line);
    if (status == GO_ON)
        status = sbatch.test_only ? job_draft_try(&sbatch.draft) : submit(&sbatch, line);
    else if (status)
        status = chosen_status(EXIT_ERROR, status);
    strings_free(&sbatch.exported);
    job_draft_free(&sbatch.draft);
    free(sbatch.export);
    return status;
}
