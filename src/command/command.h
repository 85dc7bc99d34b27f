/* A named entry point: a program that `berth` can be called as, or one of its subcommands. */
#pragma once

struct command {
    const char *name;
    int (*run)(int argc, char **argv);
    const char *summary;
    const struct manual *manual;
};
