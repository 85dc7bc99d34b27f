/* Where qsub's options come from: the site's defaults, the script and the command line. */

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/units.h"
#include "cli/pbs/commands.h"
#include "cli/pbs/errors.h"
#include "cli/pbs/qsub.h"
#include "cli/pbs/resource_list.h"
#include "cli/pbs/values.h"
#include "cli/shared/script.h"
#include "command/report.h"

#define DEFAULTS "BERTH_QSUB_ARGUMENTS"

const struct syntax qsub_syntax = {&qsub_manual, OPTIONS_FIRST, EXIT_USAGE};

int qsub_scan_defaults(struct qsub *qsub)
{
    const char *text = text_or(getenv(DEFAULTS), "");
    struct strings words = {0};
    struct error err;
    if (!*text)
        return 0;
    bool ok = list_split(text, " \t", &words, &err) &&
              options_scan(&qsub_options, words.items, words.count, OPTIONS_FIRST, &qsub->defaults,
                           &err) &&
              (!qsub->defaults.operands.count || FAIL(&err, ERR_USAGE, "it may hold only options"));
    strings_free(&words);
    if (!ok)
        report("qsub: " DEFAULTS ": %s", err.text);
    return ok ? 0 : EXIT_USAGE;
}

/* It is wanted before the options are applied, since an interactive job has no script to read. */
bool qsub_is_interactive(const struct qsub *qsub)
{
    VEC_EACH (use, &qsub->line.uses) {
        const char *value = use->def->letter == 'W' ? text_after(use->value, "interactive=") : NULL;
        bool wanted = false;
        if (value && boolean_parse(value, &wanted) && wanted)
            return true;
    }
    return qsub->draft.interactive || usage_value(&qsub->line, 'I');
}

int qsub_read_script(struct qsub *qsub)
{
    const struct strings *operands = &qsub->line.operands;
    struct error err;
    if (usage_value(&qsub->line, 'x') && !qsub_is_interactive(qsub))
        return usage_fail(&qsub_syntax, "-x goes with -I");
    qsub->line.saw_dashes |= operands->count && usage_value(&qsub->line, 'x');
    if (qsub->line.saw_dashes)
        return operands->count ? 0 : usage_fail(&qsub_syntax, "name a command after --");
    if (operands->count > 1)
        return usage_fail(&qsub_syntax,
                          "options go before the script, and its arguments in -F '...'");
    if (operands->count && !text_equal(operands->items[0], "-"))
        qsub->path = operands->items[0];
    if (qsub->handed_script.size)
        buf_add(&qsub->request.files.script, qsub->handed_script.data, qsub->handed_script.size);
    if (qsub->handed_args.count || (!qsub->path && qsub_is_interactive(qsub)) ||
        script_read(qsub->path, &qsub->request.files.script, &err))
        return 0;
    if (err.code == ERR_SYSTEM)
        report("qsub: script file:: %s", strerror(errno));
    report("qsub: %s", err.text);
    return EXIT_FAILURE;
}

static char *describe_line(const struct qsub *qsub, int number)
{
    struct buf where = {0};
    buf_printf(&where, "%s, line %d: ", text_or(qsub->path, "the script"), number);
    script_line(&qsub->request.files.script, number, &where);
    return buf_take(&where);
}

static int refuse_directive(const struct qsub *qsub, int number, const struct error *err)
{
    struct buf line = {0};
    script_line(&qsub->request.files.script, number, &line);
    const char *options = buf_text(&line) + strspn(buf_text(&line), " \t") + strlen(qsub->prefix);
    const char *advice = strchrnul(err->text, '\n');
    char *where = describe_line(qsub, number);
    if (!*err->subject)
        report("qsub: %.*s", (int)(advice - err->text), err->text);
    report("qsub: directive error: %s \nqsub: %s", options + strspn(options, " \t"), where);
    if (text_equal(err->subject, "operand"))
        report("qsub: '%s' belongs to no option: start an option with -, put no space inside a "
               "value, and start a comment with #",
               err->text);
    else if (*err->subject)
        report("qsub: %s", err->text);
    if (*advice)
        report("%s", advice + 1);
    else
        report("For example: %s -l select=1:ncpus=4,walltime=01:00:00", qsub->prefix);
    free(where);
    buf_free(&line);
    return EXIT_FAILURE;
}

int qsub_scan_directives(struct qsub *qsub)
{
    qsub->prefix =
        text_or(usage_value(&qsub->line, 'C'),
                text_or(getenv("PBS_DPREFIX"), text_or(usage_value(&qsub->defaults, 'C'), "#PBS")));
    const struct directive_syntax directives = {qsub->prefix, true, &qsub_options};
    struct error err;
    int number;
    if (script_scan(&qsub->request.files.script, &directives, &qsub->directives, &number, &err))
        return 0;
    return refuse_directive(qsub, number, &err);
}

static int apply(struct qsub *qsub, const struct command_line *line)
{
    struct error err;
    const struct option_use *failed =
        options_apply(line, &qsub->draft, &qsub->draft.job.no_effect, &err);
    if (!failed)
        return 0;
    char *where = failed->line ? describe_line(qsub, failed->line) : NULL;
    int status = usage_fail_option(&qsub_syntax, failed->def, &err, where);
    free(where);
    return status;
}

int qsub_apply_options(struct qsub *qsub)
{
    int status = apply(qsub, &qsub->defaults);
    if (status)
        report("qsub: that option came from " DEFAULTS);
    status = status ? status : apply(qsub, &qsub->directives);
    return status ? status : apply(qsub, &qsub->line);
}

void qsub_point_at_resource(const struct qsub *qsub, const char *name)
{
    VEC_EACH (use, &qsub->directives.uses) {
        struct strings asked = {0};
        struct error unused;
        if (use->def->letter == 'l' && resource_list_add(&asked, use->value, &unused) &&
            (pairs_get(&asked, name) || pairs_get(&asked, "select") ||
             pairs_get(&asked, "place"))) {
            char *where = describe_line(qsub, use->line);
            report("qsub: %s", where);
            free(where);
        }
        strings_free(&asked);
    }
}
