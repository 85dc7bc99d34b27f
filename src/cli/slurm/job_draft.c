#include "cli/slurm/job_draft.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/units.h"
#include "cli/shared/client.h"
#include "cli/shared/submission.h"
#include "cli/slurm/gres.h"
#include "cli/slurm/job_values.h"
#include "cli/slurm/limit_words.h"
#include "command/report.h"

static int compare_rows(const void *a, const void *b)
{
    return strcmp(((const struct option_def *)a)->name, ((const struct option_def *)b)->name);
}

static bool has_row(const struct option_table *table, const char *name)
{
    for (size_t i = 0; i < table->count; i++)
        if (text_equal(table->defs[i].name, name))
            return true;
    return false;
}

static void gather_options(struct job_draft *draft)
{
    const struct manual *manual = draft->command->manual;
    for (size_t i = 0; i < manual->options->count; i++)
        *VEC_ADD(&draft->rows) = manual->options->defs[i];
    for (size_t i = 0; i < job_draft_options.count; i++) {
        struct option_def row = job_draft_options.defs[i];
        if (has_row(manual->options, row.name))
            continue;
        if (row.variable) {
            strings_give(&draft->variables,
                         text_format("%s%s", manual->variable_prefix, row.variable));
            row.variable = draft->variables.items[draft->variables.count - 1];
        }
        *VEC_ADD(&draft->rows) = row;
    }
    struct option_def *rows = draft->rows.items;
    if (rows)
        qsort(rows, draft->rows.count, sizeof *rows, compare_rows);
    draft->program = (struct program){
        .options = {rows, draft->rows.count, job_draft_options.other_names},
        .order = OPTIONS_FIRST,
        .usage_status = EXIT_BAD_OPTION,
        .manual = manual,
    };
}

/* A task is given both variables alike, and its own umask may have changed since. */
static int take_umask(struct job_draft *draft)
{
    const char *text = getenv("SLURM_UMASK");
    if (!text || !*text || text_equal(text, getenv("BERTH_UMASK")))
        return GO_ON;
    long mask = strtol(text, NULL, 8);
    if (text[strspn(text, "01234567")] || mask > 0777)
        return complain("Invalid SLURM_UMASK '%.80s'\ngive an octal mask, such as 0027", text);
    draft->context.umask = mask;
    return GO_ON;
}

static int list_gres(void)
{
    struct reply reply;
    int status = client_list_cluster(false, &reply) ? 0 : complain_of(&reply.error);
    if (status == 0)
        puts("Valid gres options are:");
    VEC_EACH (def, &reply.resources)
        if (text_equal(def->name, GPUS))
            puts("gpu[[:type]:count]");
        else if (!def->built_in && def->flag & RESOURCE_EACH_NODE && !gpu_is_resource(def->name))
            printf("%s[:count]\n", def->name);
    reply_free(&reply);
    return status;
}

/* Whoever asks what an option takes does not mean to submit a job. */
static int explain_options(const struct command_line *line)
{
    VEC_EACH (use, &line->uses) {
        if (!text_equal(use->value, "help"))
            continue;
        if (text_equal(use->def->name, "gres"))
            return list_gres();
        if (option_support(use->def) == HAS_NO_EFFECT)
            return printf("--%s has no effect here: %s\n", use->def->name, use->def->note) < 0;
    }
    return GO_ON;
}

/* A second component follows a colon where the command would stand. */
static bool is_heterogeneous(const struct strings *operands)
{
    return operands->count > 1 && text_equal(operands->items[0], ":");
}

int job_draft_start(struct job_draft *draft, const struct draft_command *command, char **argv)
{
    struct error err;
    draft->command = command;
    gather_options(draft);
    if (!submission_start(&draft->request, &draft->context, DIALECT_SLURM, argv, &err))
        return complain_of(&err);
    draft->request.refuse_unfit = draft->request.wait_over_limit = true;
    int status = program_scan(&draft->program, argv, &draft->line);
    if (status == GO_ON && is_heterogeneous(&draft->line.operands))
        return complain("Berth does not support heterogeneous jobs: " NO_HETEROGENEOUS);
    status = status == GO_ON ? explain_options(&draft->line) : status;
    return status == GO_ON ? take_umask(draft) : status;
}

void job_draft_free(struct job_draft *draft)
{
    command_line_free(&draft->line);
    request_free(&draft->request);
    object_free(&context_schema, &draft->context);
    VEC_FREE(&draft->rows);
    strings_free(&draft->variables);
    strings_free(&draft->given);
    free(draft->user);
    free(draft->group);
}

void draft_note_no_effect(struct job_draft *draft, const char *what)
{
    if (!strings_contain(&draft->request.job.no_effect, what))
        strings_add(&draft->request.job.no_effect, what);
}

const struct option_use *find_use(const struct command_line *line, const char *name)
{
    VEC_EACH (use, &line->uses)
        if (text_equal(use->def->name, name))
            return use;
    return NULL;
}

/* The setters word a refusal as sbatch does. */
static void reword(const struct job_draft *draft, struct error *err)
{
    const char *words = text_after(err->text, BATCH_REFUSED);
    if (words)
        error_set(err, err->code, "", "%s%s", draft->command->refused, words);
}

static const struct option_use *second_memory_option(const struct command_line *line)
{
    const struct option_use *per_cpu = find_use(line, "mem-per-cpu");
    const struct option_use *per_gpu = find_use(line, "mem-per-gpu");
    if (per_cpu && per_gpu)
        return per_gpu;
    return !find_use(line, "mem") ? NULL : per_cpu ? per_cpu : per_gpu;
}

int job_draft_apply(struct job_draft *draft, const struct command_line *line, int *bad_line)
{
    struct error err;
    const struct option_use *failed =
        options_apply(line, draft, &draft->request.job.no_effect, &err);
    if (failed) {
        reword(draft, &err);
        complain_of_use(failed, &err);
    } else if ((failed = second_memory_option(line))) {
        error_set(&err, ERR_BAD_VALUE, AS_FATAL,
                  "--mem, --mem-per-cpu, and --mem-per-gpu are mutually exclusive.\n"
                  "keep one of them");
        complain_of(&err);
    } else {
        VEC_EACH (use, &line->uses)
            pairs_set(&draft->given, use->def->name, text_or(use->value, "set"));
        return GO_ON;
    }
    if (bad_line)
        *bad_line = failed->line;
    return err.code == ERR_USAGE ? EXIT_BAD_OPTION : 1;
}

static void choose_variables(struct job_draft *draft)
{
    const struct other_variable *other = draft->command->other_variables;
    for (; other && other->name; other++) {
        if (!getenv(other->name))
            continue;
        VEC_EACH (row, &draft->rows)
            if (text_equal(row->name, other->option) && (other->outranks || !getenv(row->variable)))
                row->variable = other->name;
    }
}

int job_draft_apply_all(struct job_draft *draft)
{
    struct command_line line = {0};
    choose_variables(draft);
    options_scan_variables(&draft->program.options, &line);
    for (size_t i = line.uses.count; i-- > 0;)
        if (variable_turns_off(line.uses.items[i].def))
            VEC_REMOVE(&line.uses, i);
    int status = job_draft_apply(draft, &line, NULL);
    if (status != GO_ON)
        report("That option came from an %s* variable in the environment.",
               draft->command->manual->variable_prefix);
    command_line_free(&line);
    status = status == GO_ON ? job_draft_apply(draft, &draft->line, NULL) : status;
    if (status == GO_ON && draft->verbose)
        VEC_EACH (option, &draft->given)
            inform("option --%.200s", *option);
    return status == GO_ON ? job_draft_become(draft) : status;
}

void variable_set_count(struct strings *env, const char *name, int64_t count)
{
    char *text = count ? text_format("%" PRId64, count) : NULL;
    pairs_set(env, name, text);
    free(text);
}

void job_draft_step_variables(const struct job_draft *draft, struct strings *env)
{
    pairs_set(env, "SLURM_DISTRIBUTION", distribution_words[draft->distribution]);
    variable_set_count(env, "SLURM_DIST_PLANESIZE", draft->plane);
}

void job_draft_warn_of_nodes(const struct shape *shape)
{
    if (shape->tasks && shape->tasks < shape->min_nodes)
        inform("Warning: can't run %" PRId64 " processes on %" PRId64
               " nodes, setting nnodes to %" PRId64,
               shape->tasks, shape->min_nodes, shape->tasks);
}

int job_draft_refused(const struct job_draft *draft, const struct error *err)
{
    const struct job *job = &draft->request.job;
    bool sizes_nodes = draft->shape.cpus_per_task > 1 || draft->shape.tasks_per_node > 1 ||
                       job->demand.min_node_cpus;
    const char *words = demand_refusal_words(&job->demand, err);
    if (err->code == ERR_UNKNOWN_RESOURCE && text_equal(err->subject, GPUS))
        return complain(INVALID_GRES "\nno node has a GPU: ask for none, or have them declared");
    if (words)
        return complain("%s%s\n%s", text_equal(words, INVALID_GRES) ? "" : draft->command->refused,
                        words, err->text);
    if (text_equal(err->subject, "nice") && pairs_get(&draft->given, "priority"))
        return complain("%sAccess/permission denied\nonly an operator or a manager may give a "
                        "--priority above %d",
                        draft->command->refused, USUAL_PRIORITY);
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
    complain("%s%s", draft->command->refused, refusal_words(err));
    refusal_explain(err);
    return 1;
}

void inform(const char *format, ...)
{
    struct buf text = {0};
    va_list args;
    va_start(args, format);
    buf_vprintf(&text, format, args);
    va_end(args);
    report("%s: %s", program_invocation_short_name, buf_text(&text));
    buf_free(&text);
}
