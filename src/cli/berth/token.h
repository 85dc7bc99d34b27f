/* Who may join the cluster: `berth token` and `berth cert`. */
#pragma once

#include "model/request.h"

int berth_token(int argc, char **argv);
int berth_cert(int argc, char **argv);

/* For an option's row: a length of time, such as 30m, 7d or 1:00:00, in seconds. */
bool option_set_span(void *life, const char *value, struct error *err);

/* As client_call(). `ask` is lent. */
bool trust_call(const struct trust_request *ask, struct reply *reply);
