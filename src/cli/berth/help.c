/* berth help: a command's whole manual, for where there is no man. */

#include <stdlib.h>

#include "cli/berth/commands.h"
#include "command/lists.h"
#include "command/page.h"
#include "cli/pbs/commands.h"
#include "cli/slurm/commands.h"

const struct manual berth_help_manual = {
    .usage = "[COMMAND]...",
    .about = "Prints the whole manual of a command: Berth's own, or a PBS or Slurm one.",
    .example = "berth help sbatch\nberth help config apply",
};

static const struct command *find(const struct command *commands, const char *name)
{
    COMMAND_EACH (command, commands)
        if (text_equal(command->name, name))
            return command;
    return NULL;
}

static const struct command *look_up(const struct strings *words, struct buf *name)
{
    const struct command *command = find(pbs_commands, words->items[0]);
    command = command ? command : find(slurm_commands, words->items[0]);
    if (!command) {
        buf_add_text(name, "berth ");
        command = find(berth_manual.commands, words->items[0]);
    }
    strings_join(words, " ", name);
    for (size_t i = 1; command && i < words->count; i++)
        command = command->manual ? find(command->manual->commands, words->items[i]) : NULL;
    return command;
}

int berth_help(int argc, char **argv)
{
    struct strings words = {0};
    struct buf name = {0};
    struct error err;
    berth_parse(&berth_help_manual, argc, argv, NULL, &words);
    if (words.count && text_equal(words.items[0], "berth"))
        strings_remove(&words, "berth");
    const struct command *command = words.count ? look_up(&words, &name) : NULL;
    int status = 0;
    if (words.count == 0) {
        manual_print_help(&berth_manual, "berth", stdout);
    } else if (!command) {
        error_set(&err, ERR_USAGE, "", "there is no command '%.80s': try 'berth help'", name.data);
        status = berth_fail(&err);
    } else if (command->manual) {
        page_print_text(command, name.data, stdout);
    } else {
        status = berth_hand_over(argc, argv);
    }
    strings_free(&words);
    buf_free(&name);
    return status;
}
