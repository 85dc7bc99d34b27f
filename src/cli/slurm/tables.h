/* The fields of each listing. */
#pragma once

#include "cli/slurm/field.h"

extern const struct field_table squeue_fields;
extern const struct field_table sinfo_fields;
extern const struct field_table sacct_fields;

extern const struct field_table job_record;
extern const struct field_table node_record;
extern const struct field_table partition_record;
extern const struct field_table config_record;

/* The unit of sacct's sizes: one of KMGTP, or one of these. */
enum { UNIT_FITTING = 0, UNIT_STORED = 1 };
void sacct_set_unit(char unit);
