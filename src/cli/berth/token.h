/* Who may join the cluster: `berth token` and `berth cert`. */
#pragma once

#include "model/request.h"

int berth_token(int argc, char **argv);
int berth_cert(int argc, char **argv);

/* As client_call(). `ask` is lent. */
bool trust_call(const struct trust_request *ask, struct reply *reply);
