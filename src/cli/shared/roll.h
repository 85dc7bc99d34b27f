/* Starting a roll, for `berth roll` and `scontrol reboot`. */
#pragma once

#include "model/request.h"

struct roll_order {
    struct roll roll; /* its terms; the steps follow from the rest */
    struct strings hosts;
    struct strings command;
    char *check; /* these two are for a shell */
    char *reboot_command;
    char *folder;
};

void roll_order_init(struct roll_order *order);
void roll_order_free(struct roll_order *order);

/* The steps run in this process's environment. `argv` is for display. */
bool roll_order_send(const struct roll_order *order, const struct settings *settings,
                     char *const *argv, int64_t *id, struct error *err);
