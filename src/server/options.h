/* The command line of `berthd server`. */
#pragma once

#include <stdint.h>

#include "command/manual.h"
#include "server/http.h"

struct server_options {
    char *listen;
    char *store;
    int64_t lease_ms;
    bool closing;
    struct http_options http;
};

extern const struct manual server_manual;

/* Exits on --help or a mistake. */
void server_options_parse(int argc, char **argv, struct server_options *options);
