#include "cli/slurm/sbatch_pbs.h"

#include <stdlib.h>
#include <string.h>

#include "cli/pbs/values.h"
#include "cli/shared/script.h"
#include "command/report.h"

void pbs_say(struct translation *t, const char *name, const char *format, ...)
{
    struct job_draft *draft = &t->sbatch->draft;
    struct buf value = {0};
    va_list args;
    va_start(args, format);
    buf_vprintf(&value, format, args);
    va_end(args);
    VEC_EACH (row, &draft->rows)
        if (text_equal(row->name, name) && !t->fault.code)
            row->apply((char *)draft + row->offset, value.size ? value.data : NULL, &t->fault);
    pairs_set(&draft->given, name, value.size ? value.data : "set");
    buf_free(&value);
}

void pbs_pass_over(struct translation *t, char letter, const char *part)
{
    char *what = text_format("#PBS -%c%s%s", letter, *part ? " " : "", part);
    draft_note_no_effect(&t->sbatch->draft, what);
    free(what);
}

/* [HOST:]PATH, where the path may be a folder. */
static void say_path(struct translation *t, const char *name, const char *suffix)
{
    size_t host = strcspn(t->value, ":/");
    const char *path = t->value + (t->value[host] == ':' ? host + 1 : 0);
    bool is_folder = !*path || path[strlen(path) - 1] == '/';
    pbs_say(t, name, "%s%s%s", path, is_folder ? "slurm-%j." : "", is_folder ? suffix : "");
}

static void say_output(struct translation *t)
{
    say_path(t, "output", "out");
}

static void say_error(struct translation *t)
{
    say_path(t, "error", "err");
}

static void say_join(struct translation *t)
{
    t->is_joined = t->pbs.job.join == JOIN_TO_OUTPUT;
    if (t->pbs.job.join == JOIN_TO_ERROR)
        pbs_pass_over(t, 'j', t->value);
}

static void say_queue(struct translation *t)
{
    if (t->pbs.job.queue)
        pbs_say(t, "partition", "%s", t->pbs.job.queue);
}

static void say_mail(struct translation *t)
{
    static const char *const types[][2] = {
        {"a", "FAIL"}, {"b", "BEGIN"}, {"e", "END"}, {"j", "ARRAY_TASKS"}};
    pbs_say(t, "mail-type", "NONE");
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (strstr(t->value, types[i][0]))
            pbs_say(t, "mail-type", "%s", types[i][1]);
}

static void say_variables(struct translation *t)
{
    pbs_say(t, "export", "%s,%s", text_or(t->sbatch->export, "ALL"), t->value);
}

static void say_attributes(struct translation *t)
{
    struct job *job = &t->sbatch->draft.request.job;
    struct strings pairs = {0};
    list_split(t->value, ",", &pairs, &t->fault);
    VEC_EACH (pair, &pairs) {
        const char *value = pair_cut(*pair);
        if (value && text_equal(*pair, "depend"))
            attr_copy(schema_find(&job_schema, "depend"), job, &t->pbs.job);
        else if (value && text_equal(*pair, "umask"))
            t->sbatch->draft.context.umask = t->pbs.context->umask;
        else if (value)
            pbs_pass_over(t, 'W', *pair);
    }
    strings_free(&pairs);
}

/* A row has the option of sbatch that takes the same text, or the job's attribute that qsub sets,
 * or a function, or for what happens anyway, none. */
static const struct meaning {
    char letter;
    bool is_parsed; /* by qsub first */
    const char *option;
    const char *attribute;
    void (*say)(struct translation *t);
} meanings[] = {
    {'A', false, "account"},
    {'J', false, "array"},
    {'M', false, "mail-user"},
    {'N', false, "job-name"},
    {'V'},
    {'W', true, .say = say_attributes},
    {'a', true, .attribute = "begin"},
    {'d', false, "chdir"},
    {'e', false, .say = say_error},
    {'h', false, "hold"},
    {'j', true, .say = say_join},
    {'l', false, .say = pbs_say_resources},
    {'m', true, .say = say_mail},
    {'n', false, "exclusive"},
    {'o', false, .say = say_output},
    {'p', true, .attribute = "priority"},
    {'q', true, .say = say_queue},
    {'r', true, .attribute = "rerunnable"},
    {'t', false, "array"},
    {'v', false, .say = say_variables},
    {'w', false, "chdir"},
};

static void translate(struct translation *t, const struct option_use *use)
{
    const struct option_def *def = use->def;
    const struct meaning *meaning = meanings;
    while (meaning < meanings + COUNT_OF(meanings) && meaning->letter != def->letter)
        meaning++;
    t->value = text_or(use->value, "");
    /* Of the attributes that -W has, only these two are worth refusing a job for. */
    bool is_read = def->letter != 'W' || strstr(t->value, "depend=") || strstr(t->value, "umask=");
    if (meaning == meanings + COUNT_OF(meanings))
        pbs_pass_over(t, def->letter, "");
    else if (use->value && !*use->value)
        error_set(&t->fault, ERR_USAGE, "", "-%c needs a value", def->letter);
    else if (meaning->is_parsed && is_read &&
             !def->apply((char *)&t->pbs + def->offset, use->value, &t->fault))
        return;
    else if (meaning->option)
        pbs_say(t, meaning->option, "%s", t->value);
    else if (meaning->attribute)
        attr_copy(schema_find(&job_schema, meaning->attribute), &t->sbatch->draft.request.job,
                  &t->pbs.job);
    else if (meaning->say)
        meaning->say(t);
}

static void point_at(const struct sbatch *sbatch, int line)
{
    sbatch_point_at_line(sbatch, line);
    report("If the #PBS lines are meant for another system, give --ignore-pbs.");
}

int sbatch_apply_pbs(struct sbatch *sbatch)
{
    const struct directive_syntax syntax = {"#PBS", false, &qsub_options};
    struct context context;
    struct translation t = {sbatch, .pbs.context = &context};
    struct command_line line = {0};
    int number;
    object_init(&context_schema, &context);
    object_init(&job_schema, &t.pbs.job);
    script_scan(&sbatch->draft.request.files.script, &syntax, &line, &number, &t.fault);
    if (text_equal(t.fault.subject, "operand"))
        error_prefix(&t.fault, "this word belongs to no option: ");
    for (size_t i = 0; !t.fault.code && i < line.uses.count; i++) {
        number = line.uses.items[i].line;
        translate(&t, &line.uses.items[i]);
        sbatch->pbs_queue_line =
            line.uses.items[i].def->letter == 'q' ? number : sbatch->pbs_queue_line;
    }
    if (t.is_joined)
        text_set(&sbatch->draft.request.job.error_path, NULL);
    if (t.fault.code) {
        complain("%s", t.fault.text);
        point_at(sbatch, number);
    }
    command_line_free(&line);
    draft_free(&t.pbs);
    object_free(&context_schema, &context);
    return t.fault.code ? 1 : GO_ON;
}

bool sbatch_blame_pbs(const struct sbatch *sbatch, const struct error *refusal)
{
    bool is_the_cause = refusal->code == ERR_UNKNOWN_QUEUE && sbatch->pbs_queue_line &&
                        !find_use(&sbatch->draft.line, "partition") && !getenv("SBATCH_PARTITION");
    if (is_the_cause)
        point_at(sbatch, sbatch->pbs_queue_line);
    return is_the_cause;
}
