/* The lines of a sacctmgr dump: TITLE - NAME:SETTING:SETTING... */
#pragma once

#include "base/error.h"

/* Only later releases of Slurm write the last. */
enum title { TITLE_CLUSTER, TITLE_PARENT, TITLE_ACCOUNT, TITLE_USER, TITLE_QOS, TITLES };

/* Whose terms each may have: bits of enum owner. */
extern const unsigned title_owners[TITLES];

/* Cuts what comes before the first colon in place. */
bool title_parse(char *head, enum title *title, const char **name, struct error *err);
