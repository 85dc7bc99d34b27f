/* What every subcommand shares. It is apart from their table, which berthd must not link. */

#include <stdlib.h>

#include "cli/berth/commands.h"
#include "cli/shared/report.h"

/* The words that chose the running subcommand. */
static struct buf called;

static const char *called_name(const char *own_word)
{
    if (called.size == 0)
        buf_printf(&called, "berth %s", own_word);
    return called.data;
}

bool berth_is_help(const char *word)
{
    return text_equal(word, "--help") || text_equal(word, "-h");
}

int berth_fail(const struct error *err)
{
    report("berth: %s", err->text);
    return err->code == ERR_USAGE ? BERTH_EXIT_USAGE : 1;
}

static bool asks_help(const struct manual *manual, int argc, char **argv)
{
    return argc > 1 && berth_is_help(argv[manual->order == OPTIONS_FIRST ? 1 : argc - 1]);
}

void berth_parse(const struct manual *manual, int argc, char **argv, void *state,
                 struct strings *operands)
{
    static const struct option_table none;
    if (asks_help(manual, argc, argv)) {
        manual_print_help(manual, called_name(argv[0]), stdout);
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
    if (!ok) {
        report("berth: %s", err.text);
        manual_print_usage(manual, called_name(argv[0]), stderr);
        exit(BERTH_EXIT_USAGE);
    }
}

int berth_choose(const struct manual *manual, int argc, char **argv)
{
    if (called.size == 0)
        buf_add_text(&called, "berth");
    if (argc < 2 || berth_is_help(argv[1])) {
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
