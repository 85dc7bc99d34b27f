/* Reservations as Slurm shows them. One that repeats has a flag, which stands for a rule. */
#pragma once

#include "cli/slurm/scontrol.h"

updater create_reservation, update_reservation, delete_reservation;

/* The rule that a flag such as WEEKLY stands for; NULL for any other word. */
const char *reservation_rule_of(const char *flag);
/* With no name, all. Free the reply whatever the result. */
bool reservations_fetch(const char *name, struct reply *reply);

/* scontrol show reservation, and sinfo -T. Each returns the exit status. */
int reservations_show(const struct scontrol *scontrol, const char *name);
int reservations_list(bool with_titles);
