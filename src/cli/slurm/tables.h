/* The fields of each listing. */
#pragma once

#include "cli/slurm/field.h"
#include "command/manual.h"

extern const struct field_table squeue_fields;
extern const struct field_table sinfo_fields;
extern const struct field_table sacct_fields;

extern const struct field_table scontrol_job_record;
extern const struct field_table node_record;
extern const struct field_table partition_record;
extern const struct field_table config_record;

/* Adds each field that has help. */
void fields_describe(const struct field_table *table, struct entries *entries);

#define FORMAT_SYNTAX \
    "-o takes text with %[.][WIDTH]LETTER in it, or %all. -O takes NAME[:[.][WIDTH][SUFFIX]] " \
    "between commas. A dot puts the value flush right. -S takes letters or names, each perhaps " \
    "after a minus."

/* A row for a manual's list of variables. */
#define TIME_FORMAT_ENTRY \
    { \
        "SLURM_TIME_FORMAT", "how dates are shown: standard, relative, or a format for strftime" \
    }

/* Why a field has no value. */
#define NO_LAYOUT "a job asks for CPUs, and not for sockets, cores or threads"
#define NO_FEDERATION "there is one cluster"
#define NO_HET "there are no heterogeneous jobs"
#define NO_NUMBERS "Berth knows these by name alone"
#define NOT_ASKED "a job cannot ask for it"
#define NOT_MEASURED "it is not measured"
