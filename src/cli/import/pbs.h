/* Translating the configuration of OpenPBS, PBS Pro and Torque. */
#pragma once

#include "cli/import/import.h"

/* The attributes that Berth lacks, or has in another way; NULL for a kind that has none. */
const struct rule *pbs_rules(enum config_kind kind);

/* Rules' functions for settings that both qmgr and sched_config may have. */
void pbs_formula(struct import *import, const struct given *given);
void pbs_preempt_prio(struct import *import, const struct given *given);
