/* A partition's keys, as edits to a queue. */
#pragma once

#include "cli/slurm/unkept.h"
#include "model/edit.h"

/* The whole name of the first that starts with the user's word, or NULL. */
const char *partition_key_name(const char *word);
extern const struct unkept unkept_partition_keys[];
