#include "cli/pbs/usage.h"

#include <errno.h>

#include "cli/pbs/errors.h"
#include "cli/shared/report.h"

int usage_fail(const struct syntax *syntax, const char *cause)
{
    const char *program = program_invocation_short_name;
    report("usage: %s %s\n       %s --help | --version", program, syntax->usage, program);
    if (cause)
        report("%s: %s", program, cause);
    return syntax->bad_status;
}

int usage_fail_option(const struct syntax *syntax, const struct option_def *def,
                      const struct error *err, const char *where)
{
    const char *program = program_invocation_short_name;
    struct buf option = {0};
    int status;
    if (def->letter)
        buf_printf(&option, "-%c", def->letter);
    else
        option_spell(def, &option);
    if (err->code == ERR_USAGE) {
        report("%s: illegal %s value", program, option.data);
        status = usage_fail(syntax, NULL);
    } else {
        status = pbs_report_line(err, NULL);
    }
    if (where)
        report("%s: %s", program, where);
    report("%s: %s", program, err->text);
    if (def->example && err->code != ERR_UNSUPPORTED)
        report("For example: %s%s %s", where ? "#PBS " : "", option.data, def->example);
    buf_free(&option);
    return status;
}

static bool answer_question(const struct syntax *syntax, const char *word)
{
    if (text_equal(word, "--version")) {
        /* Toil looks for the word PBSPro, and without it never asks about finished jobs. */
        puts("pbs_version = " PBS_VERSION " (Berth " BERTH_VERSION ", PBSPro dialect)");
        return true;
    }
    if (text_equal(word, "--help")) {
        printf("usage: %s %s\n\n", program_invocation_short_name, syntax->usage);
        options_print_help(syntax->options, stdout);
        return true;
    }
    return false;
}

bool usage_scan(const struct syntax *syntax, int argc, char **argv, struct command_line *line,
                int *status)
{
    struct error err;
    *status = 0;
    if (argc > 1 && answer_question(syntax, argv[1]))
        return false;
    if (options_scan(syntax->options, argv + 1, (size_t)argc - 1, syntax->order, line, &err))
        return true;
    report("%s: %s", program_invocation_short_name, err.text);
    *status = usage_fail(syntax, NULL);
    return false;
}

bool usage_parse(const struct syntax *syntax, int argc, char **argv, void *state,
                 struct command_line *line, int *status)
{
    if (!usage_scan(syntax, argc, argv, line, status))
        return false;
    struct strings no_effect = {0};
    struct error err;
    const struct option_use *failed = options_apply(line, state, &no_effect, &err);
    if (failed)
        *status = usage_fail_option(syntax, failed->def, &err, NULL);
    else
        report_no_effect(program_invocation_short_name, &no_effect);
    strings_free(&no_effect);
    return !failed;
}
