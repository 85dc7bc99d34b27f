/* sreport: what was asked for, and the reports that answer it. */
#pragma once

#include "cli/shared/account_usage.h"
#include "cli/slurm/sacct_sheet.h"

struct time_form {
    const char *name;
    const char *words;
    int64_t seconds; /* in its unit; 0: only the percentage is shown */
    bool with_percent;
};

struct sreport {
    struct sheet sheet;
    struct usage_choice choice;
    struct strings tres; /* as written */
    const struct time_form *time;
    char *format;
    int64_t top_count;
    bool as_tree, grouped;

    struct directory directory;
    struct strings resources;    /* that `tres` names */
    struct figure_list capacity; /* of the present nodes, by resource */
};

struct report_kind {
    const char *type;
    const char *names;
    const char *title;
    const char *columns; /* before TRES Name, */
    const char *figures; /* and after it */
    void (*print)(struct sreport *sreport);
};

/* Both end in {0}. */
extern const struct report_kind report_kinds[];
extern const struct sheet_field sreport_fields[];
