#include "command/help.h"

#include "command/page.h"
#include "command/subcommand.h"

const struct command *command_find(const struct command *commands, const char *name)
{
    COMMAND_EACH (command, commands)
        if (text_equal(command->name, name))
            return command;
    return NULL;
}

int help_print(const struct command *const *programs, const struct command *subcommands,
               char *const *words)
{
    struct buf name = {0};
    struct error err;
    const struct command *command = NULL;
    for (; *programs && !command; programs++)
        command = command_find(*programs, *words);
    if (!command && (command = command_find(subcommands, *words)))
        buf_add_text(&name, "berth ");
    buf_add_text(&name, *words);
    while (command && *++words) {
        buf_printf(&name, " %s", *words);
        command = command_find(command->manual->commands, *words);
    }
    if (command)
        page_print_text(command, name.data, stdout);
    else
        error_set(&err, ERR_USAGE, "", "there is no command '%.80s': try 'berth help'", name.data);
    buf_free(&name);
    return command ? 0 : berth_fail(&err);
}
