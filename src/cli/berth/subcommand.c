/* What every subcommand shares. It is apart from their table, which berthd must not link. */

#include <stdlib.h>

#include "cli/berth/commands.h"
#include "cli/shared/report.h"

bool berth_is_help(const char *word)
{
    return text_equal(word, "--help") || text_equal(word, "-h");
}

int berth_fail(const struct error *err)
{
    report("berth: %s", err->text);
    return err->code == ERR_USAGE ? BERTH_EXIT_USAGE : 1;
}

void berth_parse(const struct usage_text *usage, int argc, char **argv, void *state,
                 struct strings *operands)
{
    if (argc > 1 && berth_is_help(argv[usage->order == OPTIONS_FIRST ? 1 : argc - 1])) {
        printf("usage: berth %s\n%s\n", usage->synopsis, usage->about);
        options_print_help(&usage->options, stdout);
        exit(0);
    }
    struct command_line line = {0};
    struct error err;
    bool ok =
        options_scan(&usage->options, argv + 1, (size_t)argc - 1, usage->order, &line, &err) &&
        !options_apply(&line, state, NULL, &err);
    if (ok && !operands && line.operands.count)
        ok = FAIL(&err, ERR_USAGE, "unexpected argument '%.80s'", line.operands.items[0]);
    if (ok && operands) {
        *operands = line.operands;
        line.operands = (struct strings){0};
    }
    command_line_free(&line);
    if (!ok) {
        report("berth: %s\nusage: berth %s", err.text, usage->synopsis);
        exit(BERTH_EXIT_USAGE);
    }
}

int berth_choose(const struct command *commands, size_t count, int argc, char **argv,
                 const char *more)
{
    const char *word = argc > 1 ? argv[1] : "";
    for (size_t i = 0; i < count; i++)
        if (text_equal(commands[i].name, word))
            return commands[i].run(argc - 1, argv + 1);
    FILE *out = berth_is_help(word) ? stdout : stderr;
    fprintf(out, "usage: berth %s COMMAND [OPTION]...\n\n", argv[0]);
    for (size_t i = 0; i < count; i++)
        fprintf(out, "  %-8s %s\n", commands[i].name, commands[i].summary);
    fprintf(out, "\nEach takes --help.%s\n", more);
    return berth_is_help(word) ? 0 : BERTH_EXIT_USAGE;
}
