#include "cli/slurm/program.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/units.h"
#include "base/version.h"
#include "cli/shared/client.h"
#include "command/report.h"

#define OVER_LIMIT \
    "Job violates accounting/QOS policy (job submit limit, user's size and/or time limits)"
#define NAME program_invocation_short_name

/* The first row that matches wins. A row with no subject matches any. */
static const struct refusal {
    enum error_code code;
    const char *subject;
    const char *words;
    bool says_all;
} refusals[] = {
    {ERR_PROTOCOL, NULL, "Message receive failure"},
    {ERR_UNREACHABLE, NULL, "Unable to contact slurm controller (connect failure)"},
    {ERR_STORE, NULL, "I/O error writing script/environment to file"},
    {ERR_UNSUPPORTED, NULL, "Requested operation not supported on this system"},
    {ERR_TOO_LARGE, NULL, "Pathname of a file, directory or other parameter too long"},
    {ERR_DENIED, "nice", "Invalid --nice value"},
    {ERR_DENIED, "reservation", "Access denied to requested reservation", true},
    {ERR_UNKNOWN_RESERVATION, NULL, "Requested reservation is invalid", true},
    {ERR_DENIED, NULL, "Access/permission denied", true},
    {ERR_BAD_USER, NULL, "Invalid user id"},
    {ERR_BAD_VALUE, "nodect", "Node count specification invalid"},
    {ERR_BAD_VALUE, "array_indices", "Invalid job array specification"},
    {ERR_BAD_VALUE, "min_walltime",
     "Invalid time-min specification (exceeds job's time or other limits)"},
    {ERR_BAD_VALUE, NULL, "Invalid argument"},
    {ERR_BAD_NAME, NULL, "Invalid argument"},
    {ERR_EXISTS, NULL, "File exists"},
    {ERR_BUSY, NULL, "Resource temporarily unavailable"},
    {ERR_UNKNOWN_JOB, NULL, "Invalid job id specified", true},
    {ERR_UNKNOWN_QUEUE, NULL, "Invalid partition name specified"},
    {ERR_UNKNOWN_NODE, NULL, "Invalid node name specified"},
    {ERR_JOB_FINISHED, NULL, "Job has already finished", true},
    {ERR_JOB_STATE, NULL, "Job is pending execution", true},
    {ERR_JOB_STARTED, NULL, "Job is no longer pending execution", true},
    {ERR_NOT_RERUNNABLE, NULL, "Requested operation is presently disabled"},
    {ERR_NO_DEFAULT_QUEUE, NULL, "No partition specified or system default partition"},
    {ERR_QUEUE_DISABLED, NULL, "Required partition not available (inactive or drain)"},
    {ERR_QUEUE_INCOMPLETE, NULL, "Required partition not available (inactive or drain)"},
    {ERR_OVER_LIMIT, NULL, OVER_LIMIT},
    {ERR_ACCOUNT_LIMIT, NULL, OVER_LIMIT},
    {ERR_UNKNOWN_ACCOUNT, NULL, "Invalid account or account/partition combination specified"},
    {ERR_UNKNOWN_QOS, NULL, "Invalid qos specification"},
    {ERR_UNKNOWN_USER, NULL, "Invalid user id"},
    {ERR_ARRAY_TOO_LARGE, NULL, "Invalid job array specification"},
    {ERR_UNFIT, NULL, "Requested node configuration is not available"},
    {ERR_UNKNOWN_RESOURCE, NULL, INVALID_GRES},
    {ERR_MISPLACED_RESOURCE, NULL, INVALID_GRES},
    {ERR_READ_ONLY, NULL, "Access/permission denied"},
    {ERR_UNKNOWN_FEATURE, NULL, "Invalid feature specification"},
    {ERR_BAD_DEPENDENCY, NULL, "Job dependency problem"},
    {ERR_NO_ROUTE, NULL, "Requested partition configuration not available now"},
    {ERR_NO_ROOM, NULL, "Requested nodes are busy"},
    {ERR_HOOK, NULL, "Access/permission denied"},
    {ERR_STOP_REFUSED, NULL, "Access/permission denied"},
    {ERR_IS_ARRAY, NULL, "Invalid job array specification"},
};

static const struct refusal *find_refusal(const struct error *err)
{
    static const struct refusal other = {.words = "Unspecified error"};
    for (size_t i = 0; i < COUNT_OF(refusals); i++)
        if (refusals[i].code == err->code &&
            (!refusals[i].subject || text_equal(refusals[i].subject, err->subject)))
            return &refusals[i];
    return &other;
}

static void report_lines(const char *level, const char *text)
{
    struct strings lines = {0};
    strings_split(&lines, text, "\n");
    VEC_EACH (line, &lines)
        report("%s: %s: %s", NAME, level, *line);
    strings_free(&lines);
}

int complain(const char *format, ...)
{
    struct buf text = {0};
    va_list args;
    va_start(args, format);
    buf_vprintf(&text, format, args);
    va_end(args);
    report_lines("error", buf_text(&text));
    buf_free(&text);
    return 1;
}

int complain_of(const struct error *err)
{
    if (text_equal(err->subject, AS_BARE))
        report("%s", err->text);
    else
        report_lines(text_equal(err->subject, AS_FATAL) ? "fatal" : "error", err->text);
    return 1;
}

int complain_of_scan(const struct error *err)
{
    const char *hint = strchrnul(err->text, '\n');
    report("%s: %.*s\nTry \"%s --help\" for more information%s", NAME, (int)(hint - err->text),
           err->text, NAME, hint);
    return 1;
}

int complain_of_use(const struct option_use *use, const struct error *err)
{
    struct buf option = {0};
    if (err->code == ERR_UNSUPPORTED) {
        option_spell(use->def, &option);
        complain("Berth does not support %s%s%s: %s", option.data, use->value ? "=" : "",
                 text_or(use->value, ""), *err->text ? err->text : "leave it out");
    } else {
        complain_of(err);
    }
    if (!option.size && use->def->example && use->def->apply != option_check_cluster) {
        option_example(use->def, &option);
        report("For example: %s%s", use->line ? "#SBATCH " : "", option.data);
    }
    buf_free(&option);
    return 1;
}

const char *refusal_words(const struct error *err)
{
    return find_refusal(err)->words;
}

void refusal_explain(const struct error *err)
{
    if (!find_refusal(err)->says_all)
        report_lines("error", err->text);
}

int complain_of_refusal(const char *lead, const struct error *err)
{
    report("%s%s", lead, refusal_words(err));
    refusal_explain(err);
    return 1;
}

const char *cluster_name(const struct reply *reply)
{
    return text_or(reply->cluster, CLUSTER_NAME);
}

static char *chosen;

bool option_check_cluster(void *state, const char *value, struct error *err)
{
    struct strings names = {0};
    struct reply reply;
    bool ok = client_list_cluster(false, &reply) ||
              FAIL(err, ERR_UNREACHABLE, "%s\n%s", refusal_words(&reply.error), reply.error.text);
    text_set(&chosen, cluster_name(&reply));
    strings_split(&names, value, ",");
    VEC_EACH (name, &names)
        if (ok && strcasecmp(*name, chosen) != 0 && strcasecmp(*name, "all") != 0)
            ok = FAIL(err, ERR_BAD_VALUE,
                      "No cluster '%.80s' known by database.\nthe only one is called %s", *name,
                      chosen);
    strings_free(&names);
    reply_free(&reply);
    return ok;
}

const char *chosen_cluster(void)
{
    return chosen;
}

void chosen_cluster_print(void)
{
    if (chosen)
        printf("CLUSTER: %s\n", chosen);
}

void program_print_version(void)
{
    puts("slurm " SLURM_RELEASE " (Berth " BERTH_VERSION ")");
}

static int answer_questions(const struct program *program, const struct command_line *line)
{
    VEC_EACH (use, &line->uses) {
        if (text_equal(use->def->name, "version")) {
            program_print_version();
            return 0;
        }
        if (text_equal(use->def->name, "help") || text_equal(use->def->name, "usage")) {
            manual_print_help(program->manual, NAME, stdout);
            return 0;
        }
    }
    return GO_ON;
}

int program_scan(const struct program *program, char **argv, struct command_line *line)
{
    struct error err;
    size_t count = 0;
    while (argv[count + 1])
        count++;
    if (options_scan(&program->options, argv + 1, count, program->order, line, &err))
        return answer_questions(program, line);
    complain_of_scan(&err);
    return program->usage_status;
}

static int apply_line(const struct command_line *line, void *state)
{
    struct strings no_effect = {0};
    struct error err;
    const struct option_use *failed = options_apply(line, state, &no_effect, &err);
    int status = failed ? complain_of_use(failed, &err) : GO_ON;
    report_no_effect(NAME, &no_effect);
    strings_free(&no_effect);
    return status;
}

bool variable_turns_off(const struct option_def *def)
{
    bool on;
    return def->takes == OPTION_FLAG && boolean_parse(text_or(getenv(def->variable), ""), &on) &&
           !on;
}

/* Lists add up, so a variable is dropped, and not just outdone, where its option is given. */
static void add_variables(const struct option_table *table, struct command_line *line)
{
    struct command_line variables = {0};
    options_scan_variables(table, &variables);
    VEC_EACH (variable, &variables.uses) {
        bool given = false;
        VEC_EACH (use, &line->uses)
            given = given || (use->def->apply == variable->def->apply &&
                              use->def->offset == variable->def->offset);
        if (!given && !variable_turns_off(variable->def))
            *VEC_INSERT(&line->uses, 0) =
                (struct option_use){variable->def, text_copy(variable->value)};
    }
    command_line_free(&variables);
}

int program_start(const struct manual *manual, char **argv, void *state, struct strings *operands)
{
    const struct program *program = &(struct program){.options = *manual->options,
                                                      .order = OPTIONS_ANYWHERE,
                                                      .usage_status = 1,
                                                      .manual = manual};
    struct command_line line = {0};
    int status = program_scan(program, argv, &line);
    add_variables(&program->options, &line);
    if (status == GO_ON)
        status = apply_line(&line, state);
    if (status == GO_ON && !operands && line.operands.count)
        status = complain("Unrecognized option: %s", line.operands.items[0]);
    if (operands) {
        *operands = line.operands;
        line.operands = (struct strings){0};
    }
    command_line_free(&line);
    return status;
}
