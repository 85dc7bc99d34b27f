/* The options and the table that sacct and sstat share. */
#pragma once

#include "cli/slurm/layout.h"

struct sacct_table {
    struct strings fields;
    char *delimiter;
    bool no_header;
    bool parsable;
    bool parsable_to_end; /* with a delimiter after the last field too */
    bool list_fields;
};

/* Returns GO_ON, or the exit status after an error or --helpformat. */
int sacct_table_lay_out(struct sacct_table *table, const char *usual, struct layout *layout);
void sacct_table_print_titles(const struct sacct_table *table, const struct layout *layout);
void sacct_table_free(struct sacct_table *table);

bool sacct_add_jobs(void *names, const char *value, struct error *err);
bool sacct_choose_unit(void *state, const char *value, struct error *err);

/* Parts of sacct's long format, and of sstat's usual one. Scripts count on their order. */
#define STEP_MEMORY_FIELDS \
    "MaxVMSize,MaxVMSizeNode,MaxVMSizeTask,AveVMSize,MaxRSS,MaxRSSNode,MaxRSSTask,AveRSS," \
    "MaxPages,MaxPagesNode,MaxPagesTask,AvePages,MinCPU,MinCPUNode,MinCPUTask,AveCPU,NTasks"
#define FREQUENCY_FIELDS "AveCPUFreq,ReqCPUFreqMin,ReqCPUFreqMax,ReqCPUFreqGov"
#define DISK_FIELDS \
    "MaxDiskRead,MaxDiskReadNode,MaxDiskReadTask,AveDiskRead,MaxDiskWrite,MaxDiskWriteNode," \
    "MaxDiskWriteTask,AveDiskWrite"
#define USAGE_IN_FIELDS \
    "TRESUsageInAve,TRESUsageInMax,TRESUsageInMaxNode,TRESUsageInMaxTask,TRESUsageInMin," \
    "TRESUsageInMinNode,TRESUsageInMinTask,TRESUsageInTot"

/* Rows for a command whose state has a `table`. */
// clang-format off
#define SACCT_TABLE_ROWS(type) \
    {0, "delimiter", OPTION_SETS_TEXT(type, table.delimiter), ",", \
     "for -p and -P, in place of |"}, \
    {'o', "format", OPTION_SETS_LIST(type, table.fields), "JobID,MaxRSS%20", \
     "the fields, each perhaps with a width"}, \
    {0, "fields", OPTION_SETS_LIST(type, table.fields), "JobID,MaxRSS%20"}, \
    {'e', "helpformat", OPTION_SETS_FLAG(type, table.list_fields), .help = "list the fields"}, \
    {0, "help-fields", OPTION_SETS_FLAG(type, table.list_fields)}, \
    {0, "noconvert", OPTION_FLAG, sacct_choose_unit, \
     .help = "show sizes in the units that Slurm stores"}, \
    {'n', "noheader", OPTION_SETS_FLAG(type, table.no_header), .help = "print no titles"}, \
    {'p', "parsable", OPTION_SETS_FLAG(type, table.parsable_to_end), \
     .help = "end each field with |"}, \
    {'P', "parsable2", OPTION_SETS_FLAG(type, table.parsable), \
     .help = "put | between the fields"}
#define UNITS_ROW 0, "units", OPTION_VALUE, sacct_choose_unit, 0, "G", "show sizes in this unit"
// clang-format on
