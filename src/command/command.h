/* A named entry point: a program that `berth` can be called as, or one of its subcommands. */
#pragma once

struct command {
    const char *name;
    int (*run)(int argc, char **argv);
    const char *summary;
    const struct manual *manual;
};

/* A table ends in a row with no name. */
#define COMMAND_EACH(item, commands) \
    for (const struct command *(item) = (commands); (item) && (item)->name; (item)++)
