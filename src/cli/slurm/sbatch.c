/* sbatch: submits a script. Its directives are applied first, then SBATCH_* variables, then the
 * command line, so that each overrides those before it. */

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/shared/blame.h"
#include "cli/shared/client.h"
#include "cli/shared/report.h"
#include "cli/shared/script.h"
#include "cli/shared/submission.h"
#include "cli/shared/yielding.h"
#include "cli/slurm/commands.h"
#include "cli/slurm/export.h"
#include "cli/slurm/gres.h"
#include "cli/slurm/job_status.h"
#include "cli/slurm/job_values.h"
#include "cli/slurm/limit_words.h"
#include "cli/slurm/sbatch_options.h"
#include "cli/slurm/setters.h"
#include "cli/slurm/times.h"

#define REFUSED "sbatch: error: Batch job submission failed: "
#define NO_ALLOCATION "allocation failure: "

enum { EXIT_USAGE = 255 };

static const struct option_use *find_use(const struct command_line *line, const char *name)
{
    VEC_EACH (use, &line->uses)
        if (text_equal(use->def->name, name))
            return use;
    return NULL;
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

static void point_at_line(const struct sbatch *sbatch, int number)
{
    struct buf text = {0};
    script_line(&sbatch->request.files.script, number, &text);
    report("In line %d of the script: %.200s", number, buf_text(&text));
    buf_free(&text);
}

static int apply_options(struct sbatch *sbatch, const struct command_line *line)
{
    struct error err;
    const struct option_use *failed =
        options_apply(line, sbatch, &sbatch->request.job.no_effect, &err);
    if (failed) {
        complain_of_use(failed, &err);
    } else if (find_use(line, "mem") && (failed = find_use(line, "mem-per-cpu"))) {
        error_set(&err, ERR_BAD_VALUE, AS_FATAL,
                  "--mem, --mem-per-cpu, and --mem-per-gpu are mutually exclusive.\n"
                  "keep one of them");
        complain_of(&err);
    } else {
        return GO_ON;
    }
    if (failed->line)
        point_at_line(sbatch, failed->line);
    return err.code == ERR_USAGE ? EXIT_USAGE : 1;
}

static int complain_of_directive(const struct sbatch *sbatch, const char *path, int number,
                                 const struct error *err)
{
    bool open_quote = text_equal(err->subject, "quote");
    if (open_quote)
        report("sbatch: fatal: %s: line %d: Unmatched quote", text_or(path, "stdin"), number);
    else if (text_equal(err->subject, "operand"))
        complain("Invalid directive found in batch script: %s\nthat word belongs to no option: "
                 "begin an option with --, and quote a value that has spaces",
                 err->text);
    else
        complain_of_scan(err);
    if (*err->subject)
        report("For example: #SBATCH --job-name=\"two words\"");
    point_at_line(sbatch, number);
    return open_quote ? 1 : EXIT_USAGE;
}

static int apply_directives(struct sbatch *sbatch, const char *path)
{
    const struct directive_syntax syntax = {"#SBATCH", false, &sbatch_program.options};
    struct command_line line = {0};
    struct error err;
    int bad_line;
    bool scanned = script_scan(&sbatch->request.files.script, &syntax, &line, &bad_line, &err);
    const struct option_use *wrap = find_use(&line, "wrap");
    /* A bad value before the word that stopped the scan is the likelier cause: `--time = 10`. */
    int status = wrap ? complain("--wrap cannot be a directive: remove it from line %d", wrap->line)
                      : apply_options(sbatch, &line);
    if (status == GO_ON && !scanned)
        status = complain_of_directive(sbatch, path, bad_line, &err);
    command_line_free(&line);
    return status;
}

static int apply_variables(struct sbatch *sbatch)
{
    struct command_line line = {0};
    options_scan_variables(&sbatch_program.options, &line);
    int status = apply_options(sbatch, &line);
    if (status != GO_ON)
        report("That option came from an SBATCH_* variable in the environment.");
    command_line_free(&line);
    return status;
}

/* With no options to know, a scan fails at the first directive. */
static bool has_pbs_directives(const struct buf *script)
{
    const struct option_table none = {sbatch_program.options.defs, 0};
    const struct directive_syntax syntax = {"#PBS", false, &none};
    struct command_line line = {0};
    struct error err;
    int number;
    bool found = !script_scan(script, &syntax, &line, &number, &err);
    command_line_free(&line);
    return found;
}

static void note_no_effect(struct sbatch *sbatch)
{
    struct job *job = &sbatch->request.job;
    if (job->mail_events)
        strings_add(&job->no_effect, "--mail-type");
    if (job->mail_users)
        strings_add(&job->no_effect, "--mail-user");
    if (!sbatch->ignore_pbs && has_pbs_directives(&sbatch->request.files.script))
        strings_add(&job->no_effect, "#PBS");
}

static void describe_command(struct sbatch *sbatch, const struct strings *operands)
{
    struct job *job = &sbatch->request.job;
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
        strings_add(&sbatch->context.args, operands->items[i]);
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

static void ask_for_gpus(struct resources *list, int64_t count)
{
    char *text = text_format("%" PRId64, count);
    if (count)
        resources_ask(list, GPUS, text);
    free(text);
}

/* A demand has no total of GPUs, so --gpus must come to the same number on each node. */
static int settle_gpus(const struct sbatch *sbatch, struct demand *demand)
{
    int64_t nodes = demand->chunks.items[0].count == 1 ? 1 : demand->max_nodes;
    int ways = (sbatch->gpus > 0) + (sbatch->gpus_per_node > 0) + (sbatch->gpus_per_task > 0) +
               (resources_find(&demand->node_resources, GPUS) != NULL);
    if (ways > 1)
        return complain(INVALID_GRES "\nGPUs are asked for in more than one way: keep one of "
                                     "--gres=gpu, --gpus, --gpus-per-node and --gpus-per-task");
    if (sbatch->gpus && (nodes != MAX_OF(demand->min_nodes, 1) || sbatch->gpus % nodes != 0))
        return complain(INVALID_GRES "\n--gpus needs a fixed number of nodes that share them "
                                     "evenly: give -N, or use --gpus-per-node");
    ask_for_gpus(&demand->node_resources,
                 sbatch->gpus ? sbatch->gpus / nodes : sbatch->gpus_per_node);
    ask_for_gpus(&demand->chunks.items[0].resources, sbatch->gpus_per_task);
    return GO_ON;
}

static int prepare(struct sbatch *sbatch, const struct command_line *line)
{
    const char *path = line->operands.count ? line->operands.items[0] : NULL;
    int status = GO_ON;
    if (!find_use(line, "wrap")) {
        status = read_script(path, &sbatch->request.files.script);
        status = status == GO_ON ? apply_directives(sbatch, path) : status;
    } else if (path) {
        status = complain("Script arguments not permitted with --wrap option");
    }
    status = status == GO_ON ? apply_variables(sbatch) : status;
    status = status == GO_ON ? apply_options(sbatch, line) : status;
    if (status != GO_ON)
        return status;
    describe_command(sbatch, &line->operands);
    settle_paths(&sbatch->request.job);
    shape_apply(&sbatch->shape, &sbatch->request.job);
    export_variables(sbatch->export, &sbatch->context);
    note_no_effect(sbatch);
    sbatch->request.refuse_unfit = sbatch->request.wait_over_limit = true;
    return settle_gpus(sbatch, &sbatch->request.job.demand);
}

static int complain_of_submit(const struct sbatch *sbatch, const struct error *err)
{
    const struct job *job = &sbatch->request.job;
    bool sizes_nodes = sbatch->shape.cpus_per_task > 1 || sbatch->shape.tasks_per_node > 1 ||
                       job->demand.min_node_cpus;
    const char *words = demand_refusal_words(&job->demand, err);
    if (words)
        return complain("%s%s\n%s",
                        text_equal(words, INVALID_GRES) ? "" : "Batch job submission failed: ",
                        words, err->text);
    if (err->code == ERR_ACCOUNT_LIMIT) {
        struct buf word = {0};
        limit_word_format(err->subject, &word);
        complain("%s", word.data);
        buf_free(&word);
    }
    if (err->code == ERR_UNKNOWN_QUEUE && job->queue)
        complain("invalid partition specified: %s", err->subject);
    if (err->code == ERR_UNFIT && text_equal(err->subject, "mem"))
        complain("Memory specification can not be satisfied");
    if (err->code == ERR_UNFIT && text_equal(err->subject, "ncpus") && sizes_nodes)
        complain("CPU count per node can not be satisfied");
    return complain_of_refusal(REFUSED, err);
}

static void warn(const struct sbatch *sbatch)
{
    const struct shape *shape = &sbatch->shape;
    if (shape->tasks && shape->tasks < shape->min_nodes && isatty(STDERR_FILENO))
        report("sbatch: Warning: can't run %" PRId64 " processes on %" PRId64
               " nodes, setting nnodes to %" PRId64,
               shape->tasks, shape->min_nodes, shape->tasks);
    submission_warn("sbatch", &sbatch->request.job.no_effect);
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
    const struct directive_syntax syntax = {"#SBATCH", false, &sbatch_program.options};
    blame_directive(&sbatch->request.files.script, &syntax, line, suspects, refusal);
}

static int submit(struct sbatch *sbatch, const struct command_line *line)
{
    struct reply reply;
    int status = 0;
    if (!submission_send(&sbatch->request, &sbatch->context, &reply)) {
        status = complain_of_submit(sbatch, &reply.error);
        blame(sbatch, line, &reply.error);
    } else if (!sbatch->quiet) {
        warn(sbatch);
        printf("%s%" PRId64 "\n", sbatch->parsable ? "" : "Submitted batch job ", reply.job_id);
    }
    if (status == 0 && sbatch->wait)
        status = await_job(reply.job_id);
    reply_free(&reply);
    return status;
}

static void report_victims(const struct job *job)
{
    const struct claim *claim = &job->claim;
    struct buf text = {0};
    bool must_leave = false;
    VEC_EACH (victim, &claim->victims) {
        buf_separate(&text, ",");
        buf_printf(&text, "%" PRId64, victim->job);
    }
    if (text.size)
        report("sbatch:   Preempts: %s", text.data);
    VEC_EACH (victim, &claim->victims) {
        buf_clear(&text);
        victim_format(victim, &text);
        report("sbatch:     %s", text.data);
        must_leave |= victim->method == METHOD_GRACEFUL || victim->method == METHOD_CHECKPOINT;
    }
    if (claim->victims.count > 1) {
        buf_clear(&text);
        core_hours_format(claim_lost(claim), &text);
        report("sbatch:   Lost in all: %s", text.data);
    }
    if (must_leave)
        report("sbatch:   It starts only when they have finished or been saved, which takes time");
    if (claim->victims.count && job_is_array(job))
        report("sbatch:   That is for its first task, and others may preempt more");
    buf_free(&text);
}

/* Without an estimate, there is only the server's word on what the job would wait for. */
static int report_trial(const struct reply *reply)
{
    const struct job *job = reply->jobs.items;
    const struct row row = job_row(reply, job);
    struct buf text = {0};
    bool never = job->reason == REASON_TOO_LARGE || job->reason == REASON_TOO_FEW_NODES;
    int64_t cpus = 0;
    VEC_EACH (part, &job->estimate.parts)
        cpus += part_asked_cpus(part, &job->demand);
    if (never) {
        report(NO_ALLOCATION "Requested node configuration is not available");
        return complain("%s", text_or(job->reason_text, ""));
    }
    if (!job->estimate.start) {
        report("sbatch: Job %" PRId64 " has no start time yet: %s", job->id,
               text_or(job->reason_text, ""));
        return 0;
    }
    date_format(job->estimate.start, &text);
    buf_printf(&text, " using %" PRId64 " processors on nodes ", cpus);
    job_planned_nodes(&row, &text);
    buf_add_text(&text, " in partition ");
    job_partition(&row, &text);
    report("sbatch: Job %" PRId64 " to start at %s", job->id, buf_text(&text));
    buf_free(&text);
    return 0;
}

static int try_out(struct sbatch *sbatch)
{
    struct reply reply;
    sbatch->request.kind = REQUEST_TRY;
    bool ok = submission_send(&sbatch->request, &sbatch->context, &reply) && reply.jobs.count;
    const char *words = demand_refusal_words(&sbatch->request.job.demand, &reply.error);
    if (!ok) {
        report(NO_ALLOCATION "%s", text_or(words, refusal_words(&reply.error)));
        refusal_explain(&reply.error);
    }
    int status = ok ? report_trial(&reply) : 1;
    if (status == 0)
        report_victims(reply.jobs.items);
    reply_free(&reply);
    return status;
}

int sbatch_main(int argc, char **argv)
{
    struct sbatch sbatch = {0};
    struct command_line line = {0};
    struct error err;
    bool started = submission_start(&sbatch.request, &sbatch.context, DIALECT_SLURM, argv, &err);
    int status = started ? program_scan(&sbatch_program, argv, &line) : complain_of(&err);
    if (status == GO_ON)
        status = prepare(&sbatch, &line);
    if (status == GO_ON)
        status = sbatch.test_only ? try_out(&sbatch) : submit(&sbatch, &line);
    command_line_free(&line);
    request_free(&sbatch.request);
    object_free(&context_schema, &sbatch.context);
    free(sbatch.export);
    return status;
}
