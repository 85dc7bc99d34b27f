#include "command/subcommand.h"

#include <stdlib.h>
#include <string.h>

#include "command/report.h"

static const char *program = "berth";
static struct buf called; /* the words that chose the running subcommand */

void berth_call_as(const char *name)
{
    program = name;
}

static const char *secret_in(const char *text)
{
    static const char *const signs[] = {"://", "password", "berth1-"};
    const char *first = NULL;
    for (size_t i = 0; i < COUNT_OF(signs); i++) {
        const char *found = strstr(text, signs[i]);
        first = found && (!first || found < first) ? found : first;
    }
    return first;
}

void berth_hide_secrets(int argc, char **argv)
{
    for (int i = 1; i < argc; i++)
        if (secret_in(argv[i]))
            memset(argv[i], '*', strlen(argv[i]));
}

void berth_fail_usage(const struct manual *manual, const struct error *err)
{
    const char *secret = secret_in(err->text);
    int size = (int)(secret ? (size_t)(secret - err->text) : strlen(err->text));
    report("%s: %.*s%s", program, size, err->text, secret ? "..." : "");
    manual_print_usage(manual, called.data, stderr);
    exit(BERTH_EXIT_USAGE);
}

static bool is_help(const char *word)
{
    return text_equal(word, "--help") || text_equal(word, "-h");
}

int berth_fail(const struct error *err)
{
    report("%s: %s", program, err->text);
    return err->code == ERR_USAGE ? BERTH_EXIT_USAGE : 1;
}

static bool asks_help(const struct manual *manual, int argc, char **argv)
{
    return argc > 1 && is_help(argv[manual->order == OPTIONS_FIRST ? 1 : argc - 1]);
}

void berth_parse(const struct manual *manual, int argc, char **argv, void *state,
                 struct strings *operands)
{
    static const struct option_table none;
    if (asks_help(manual, argc, argv)) {
        manual_print_help(manual, called.data, stdout);
        exit(0);
    }
    struct command_line line = {0};
    struct error err;
    bool ok = options_scan(manual->options ? manual->options : &none, argv + 1, (size_t)argc - 1,
                           manual->order, &line, &err) &&
              !options_apply(&line, state, NULL, &err);
    if (ok && !operands && line.operands.count)
        ok = FAIL(&err, ERR_USAGE, "unexpected argument '%.80s'", line.operands.items[0]);
    if (ok && operands) {
        *operands = line.operands;
        line.operands = (struct strings){0};
    }
    command_line_free(&line);
    if (!ok)
        berth_fail_usage(manual, &err);
}

int berth_choose(const struct manual *manual, int argc, char **argv)
{
    if (called.size == 0)
        buf_add_text(&called, program);
    if (argc < 2 || is_help(argv[1])) {
        manual_print_help(manual, called.data, argc < 2 ? stderr : stdout);
        return argc < 2 ? BERTH_EXIT_USAGE : 0;
    }
    struct suggestion near = {.word = argv[1]};
    for (const struct command *command = manual->commands; command->name; command++) {
        if (text_equal(command->name, argv[1])) {
            buf_printf(&called, " %s", command->name);
            return command->run(argc - 1, argv + 1);
        }
        suggestion_offer(&near, command->name);
    }
    report("%s: there is no command '%s': try '%s %s'", called.data, argv[1], called.data,
           text_or(near.best, "--help"));
    return BERTH_EXIT_USAGE;
}
