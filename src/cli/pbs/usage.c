#include "cli/pbs/usage.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "cli/pbs/errors.h"
#include "cli/pbs/job_id.h"
#include "cli/shared/client.h"
#include "command/report.h"

const char *usage_value(const struct command_line *line, char letter)
{
    const char *value = NULL;
    VEC_EACH (use, &line->uses)
        if (use->def->letter == letter)
            value = text_or(use->value, "");
    return value;
}

int usage_fail(const struct syntax *syntax, const char *cause)
{
    const char *program = program_invocation_short_name;
    fflush(stdout);
    manual_print_usage(syntax->manual, program, stderr);
    report("       %s --help | --version", program);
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
        manual_print_help(syntax->manual, program_invocation_short_name, stdout);
        return true;
    }
    return false;
}

/* A job is given PBS_SERVER, which needs no asking about. */
static bool is_of_own_job(const char *server)
{
    const char *id = strchr(text_or(getenv("PBS_JOBID"), ""), '.');
    return id && getenv("BERTH_PART") && text_equal(id + 1, server);
}

/* What was meant for another cluster must not be done to this one. */
static int check_default_server(void)
{
    const char *variable = *text_or(getenv("PBS_DEFAULT"), "") ? "PBS_DEFAULT" : "PBS_SERVER";
    const char *name = text_or(getenv(variable), "");
    if (!*name || is_of_own_job(name))
        return 0;
    struct reply reply;
    bool answered = client_list_cluster(false, &reply);
    bool ok = answered && (text_equal(name, "localhost") || server_is_named(name, reply.server) ||
                           server_is_named(name, text_or(reply.settings.leader, "")) ||
                           (reply.cluster && server_is_named(name, reply.cluster)));
    if (answered && !ok)
        error_set(&reply.error, ERR_UNREACHABLE, "",
                  "%s names '%.80s', but this cluster's server is %s: unset it, or set BERTH_HOME "
                  "to reach another. If this cluster replaces that one, a manager can give it the "
                  "name: set server cluster_name",
                  variable, name, reply.server);
    int status = ok ? 0 : pbs_report(&reply.error, NULL);
    reply_free(&reply);
    return status;
}

bool usage_scan(const struct syntax *syntax, int argc, char **argv, struct command_line *line,
                int *status)
{
    static const struct option_table no_options;
    const struct option_table *options = syntax->manual->options;
    struct error err;
    *status = 0;
    if (argc > 1 && answer_question(syntax, argv[1]))
        return false;
    if (options_scan(options ? options : &no_options, argv + 1, (size_t)argc - 1, syntax->order,
                     line, &err)) {
        *status = syntax->is_local ? 0 : check_default_server();
        return *status == 0;
    }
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
