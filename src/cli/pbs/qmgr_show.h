/* qmgr's list and print. What `print server` writes turns a new cluster into this one. */
#pragma once

#include "cli/pbs/qmgr_parse.h"

/* The queue that a new cluster has, as its default. */
#define FIRST_QUEUE "workq"

/* Appends the name of every queue, node, or resource that the site has made. */
void config_names(enum config_kind kind, const struct reply *cluster, struct strings *names);
/* Fails if there is no object of that name. */
bool config_show(const struct statement *statement, const char *name, const struct reply *cluster,
                 struct error *err);
