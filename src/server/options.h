/* The command line of `berthd server`. */
#pragma once

#include <stdint.h>

#include "base/error.h"

#define SERVER_USAGE \
    "usage: berthd server [--listen ADDR:PORT] [--store STORE] [--lease SECONDS] [--closing]\n" \
    "  --listen   take agents from other hosts there\n" \
    "  --store    postgresql://..., or sqlite; by default, the one that was used last\n" \
    "  --lease    how long a standby waits for a leader that has gone silent (default 3)\n" \
    "  --closing  start no job, and cancel those that run\n"

struct server_options {
    const char *listen;
    char *store;
    int64_t lease_ms;
    bool closing;
};

/* Blanks the store's address in `argv`, where every user could read its password. */
bool server_options_parse(int argc, char **argv, struct server_options *options, struct error *err);
/* Returns a copy of such an argument, and blanks it. */
char *option_take_secret(char *argument);
/* For what getopt_long() returns when it does not know a word, or that lacks a value. False. */
bool option_refuse(int letter, const char *word, struct error *err);
